import type { Api } from "../../api/types";
import { useApi } from "../../api/use_api";

/** Tells root and the server's own user, who may do more than other admins and always stay admins. */
export function useSuperusers(): ((user: string) => boolean) | undefined {
  const owner = useApi<Api["Server"]>("/server", { on: [] }).data?.user;
  return owner === undefined ? undefined : (user) => user === owner || user === "root";
}
