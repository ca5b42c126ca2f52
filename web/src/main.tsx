import "./styles/theme.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/tables.css";

import { render } from "preact";

import { App } from "./shell/app";

render(<App />, document.body);
