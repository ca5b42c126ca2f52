import type { Api } from "../../api/types";

type Stage = Api["Stage"];

export const BOX_WIDTH = 188;
const BOX_HEIGHT = 62;
const LINE_HEIGHT = 20;
const COUNTS_HEIGHT = 32;
const LAYER_GAP = 48;
const BOX_GAP = 14;

/** Edges meet a box at its title, however tall it is. */
const PORT = 18;

/** A stage's box, or the lane on which a stage's edges pass a layer. */
interface Slot {
  stage?: Stage;
  before: Slot[];
  column: number;
  height: number;
  /** That of its port. */
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  boxes: { stage: Stage; left: number; top: number; height: number; unseen: number }[];
  edges: { from: string; to: string; kind: "success" | "any" | "condition"; path: string }[];
}

function leftOf({ column }: Slot): number {
  return column * (BOX_WIDTH + LAYER_GAP);
}

/** Each slot goes level with the highest that it follows, or as near below as there is room. */
function stack(column: Slot[]): number {
  const pull = ({ before }: Slot) => before.reduce((sum, { y }) => sum + y / before.length, 0);
  let bottom = -BOX_GAP;
  for (const slot of column.sort((a, b) => pull(a) - pull(b))) {
    const port = slot.stage ? PORT : 0;
    const wanted = slot.before.length > 0 ? Math.min(...slot.before.map(({ y }) => y)) : 0;
    slot.y = Math.max(wanted, bottom + BOX_GAP + port);
    bottom = slot.y - port + slot.height;
  }
  return bottom;
}

function pathThrough(slots: Slot[]): string {
  const pieces = slots.map((slot, index) => {
    const left = leftOf(slot);
    const previous = slots[index - 1];
    if (!previous) {
      return `M${left + BOX_WIDTH} ${slot.y}`;
    }
    const middle = left - LAYER_GAP / 2;
    const bend = `C${middle} ${previous.y} ${middle} ${slot.y} ${left - 7} ${slot.y}`;
    return bend + (slot.stage ? "h7l-6-4m6 4l-6 4" : `H${left + BOX_WIDTH}`);
  });
  return pieces.join("");
}

/** Lays out stages that come in the order of their layers. Edges to any others are left out. */
export function layOut(stages: Stage[]): Layout {
  const layers = [...new Set(stages.map(({ layer }) => layer))];
  const columns = layers.map((): Slot[] => []);
  const names = new Set(stages.map(({ name }) => name));
  const unseenOf = ({ parents, after }: Stage) =>
    parents - after.filter(({ stage }) => names.has(stage)).length;

  // For each stage, its box and then its lanes, one in each column.
  const trails = new Map<string, Slot[]>();
  const routes = stages.flatMap((stage) => {
    const column = layers.indexOf(stage.layer);
    const notes = Number(stage.when.length > 0) + Number(unseenOf(stage) > 0);
    const height = BOX_HEIGHT + notes * LINE_HEIGHT + (stage.jobs > 1 ? COUNTS_HEIGHT : 0);
    const box: Slot = { stage, before: [], column, height, y: 0 };
    columns[column]?.push(box);
    trails.set(stage.name, [box]);
    return stage.after.flatMap((edge) => {
      const trail = trails.get(edge.stage) ?? [];
      for (let last = trail.at(-1); last && last.column < column - 1; last = trail.at(-1)) {
        const lane = { before: [last], column: last.column + 1, height: 0, y: 0 };
        trail.push(lane);
        columns[lane.column]?.push(lane);
      }
      box.before.push(...trail.slice(-1));
      return trail.length > 0 ? [{ edge, stage, slots: [...trail, box] }] : [];
    });
  });

  const height = Math.max(0, ...columns.map(stack));
  return {
    width: layers.length * (BOX_WIDTH + LAYER_GAP) - LAYER_GAP,
    height: height + 1,
    boxes: columns.flat().flatMap((slot) => {
      const { stage, y, height } = slot;
      return stage
        ? [{ stage, left: leftOf(slot), top: y - PORT, height, unseen: unseenOf(stage) }]
        : [];
    }),
    edges: routes.map(({ edge, stage, slots }) => {
      const isTested = stage.when.some((test) => test.stage === edge.stage);
      const kind = isTested ? "condition" : edge.needs_success ? "success" : "any";
      return { from: edge.stage, to: stage.name, kind, path: pathThrough(slots) };
    }),
  };
}
