import { serverNow } from "../../api/live";
import { Segmented } from "../../ui/fields";
import { Icon } from "../../ui/icon";
import { chooseRange, chosenRange, spanName, SPANS } from "./range";

const PRESETS = ["15m", "1h", "6h", "1d", "7d"];

/** `span` is the length that is shown, which the server may have chosen. */
export function RangeControls({ span }: { span: number }) {
  const { span: chosen, centre } = chosenRange();
  const shorter = SPANS.filter((other) => other < span).pop();
  const longer = SPANS.find((other) => other > span);
  const move = (by: number) => chooseRange(span, (centre ?? serverNow()) + by);

  function choosePreset(name: string): void {
    const preset = SPANS.find((known) => spanName(known) === name);
    chooseRange(preset, preset === undefined ? undefined : centre);
  }

  return (
    <>
      <Segmented
        label="Range"
        value={chosen === undefined ? "Fit" : spanName(chosen)}
        choices={["Fit", ...PRESETS].map((name) => ({ value: name, label: name }))}
        onChange={choosePreset}
      />
      <div class="gantt-buttons">
        <button
          class="button"
          aria-label="Zoom out"
          title="Zoom out"
          disabled={longer === undefined}
          onClick={() => chooseRange(longer, centre)}
        >
          −
        </button>
        <button
          class="button"
          aria-label="Zoom in"
          title="Zoom in"
          disabled={shorter === undefined}
          onClick={() => chooseRange(shorter, centre)}
        >
          +
        </button>
      </div>
      <div class="gantt-buttons">
        <button class="button" aria-label="Earlier" title="Earlier" onClick={() => move(-span / 2)}>
          <Icon name="left" />
        </button>
        <button
          class="button"
          aria-pressed={centre === undefined}
          onClick={() => chooseRange(chosen)}
        >
          Now
        </button>
        <button class="button" aria-label="Later" title="Later" onClick={() => move(span / 2)}>
          <Icon name="right" />
        </button>
      </div>
    </>
  );
}
