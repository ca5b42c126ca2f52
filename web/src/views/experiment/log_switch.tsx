import { queryValue, setQuery } from "../../shell/location";
import { Checkbox } from "../../ui/fields";

export function isLogScale(): boolean {
  return queryValue("log") !== "";
}

export function LogSwitch() {
  return <Checkbox label="Log scale" value={isLogScale()} onChange={(log) => setQuery({ log })} />;
}
