import type { components } from "./schema";

/** The API's values, as src/api/openapi.json describes them: `Api["Job"]`. */
export type Api = components["schemas"];
