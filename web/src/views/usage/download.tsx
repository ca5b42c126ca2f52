import { downloadUrl, type Query } from "../../api/request";
import { Icon } from "../../ui/icon";

export function CsvLink({ label, path, query }: { label: string; path: string; query: Query }) {
  return (
    <a
      class="button"
      download
      aria-label={label}
      href={downloadUrl(path, { ...query, format: "csv" })}
    >
      <Icon name="download" />
      CSV
    </a>
  );
}
