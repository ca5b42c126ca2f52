import { Meter } from "../../ui/meter";

interface GaugeProps {
  label: string;
  value: number;
  total: number;
  /** The value, for reading. */
  figure: string;
  color?: string;
}

/** One line of a `.map-gauges` grid. */
export function Gauge({ label, value, total, figure, color = "var(--series-9)" }: GaugeProps) {
  return (
    <>
      <span>{label}</span>
      <Meter label={`${label}: ${figure}`} total={total} parts={[{ value, color }]} />
      <span class="figure">{figure}</span>
    </>
  );
}
