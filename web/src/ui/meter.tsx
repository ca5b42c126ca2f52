export interface MeterPart {
  value: number;
  /** Any CSS background; by default the first series' colour. */
  color?: string;
}

/** A bar whose parts share `total`. The label says the same in words. */
export function Meter({
  label,
  total,
  parts,
}: {
  label: string;
  total: number;
  parts: MeterPart[];
}) {
  return (
    <div class="meter" role="img" aria-label={label} title={label}>
      {parts.map(({ value, color = "var(--series-0)" }, index) => (
        <span
          key={index}
          style={{ width: `${total > 0 ? (100 * value) / total : 0}%`, background: color }}
        />
      ))}
    </div>
  );
}
