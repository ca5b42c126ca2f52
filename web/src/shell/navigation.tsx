import { connection } from "../api/live";
import type { Api } from "../api/types";
import { Icon, type IconName } from "../ui/icon";
import { here, href } from "./location";
import { Logo } from "./logo";
import { signOut } from "./sign_in";
import { theme, toggleTheme } from "./theme";

const SECTIONS: { path: string; label: string; icon: IconName }[] = [
  { path: "/", label: "Cluster", icon: "grid" },
  { path: "/jobs", label: "Queue", icon: "list" },
  { path: "/timeline", label: "Timeline", icon: "timeline" },
  { path: "/experiments", label: "Experiments", icon: "flask" },
  { path: "/submit", label: "Submit", icon: "plus" },
  { path: "/usage", label: "Usage", icon: "bars" },
  { path: "/admin", label: "Admin", icon: "sliders" },
];

const CONNECTION_LOOKS = {
  connecting: { tone: "neutral", label: "Connecting" },
  live: { tone: "good", label: "Live" },
  lost: { tone: "warn", label: "Offline" },
};

function currentSection(): string {
  const first = here.value.path.split("/")[1] ?? "";
  return first === "nodes" ? "/" : `/${first}`;
}

export function Navigation({ me }: { me: Api["User"] | undefined }) {
  const look = CONNECTION_LOOKS[connection.value];
  const isDark = theme.value === "dark";
  const themeLabel = isDark ? "Use the light theme" : "Use the dark theme";
  return (
    <header class="sidebar">
      <a class="skip button" href="#main">
        Skip to the content
      </a>
      <div class="sidebar-top">
        <Logo />
        <span class="badge state" data-tone={look.tone}>
          {look.label}
        </span>
      </div>
      <nav aria-label="Sections">
        {SECTIONS.map(({ path, label, icon }) => (
          <a
            key={path}
            href={href(path)}
            aria-current={path === currentSection() ? "page" : undefined}
          >
            <Icon name={icon} />
            {path === "/admin" && !me?.admin ? "Settings" : label}
          </a>
        ))}
      </nav>
      <div class="sidebar-user">
        <span class="grow clip" title={me?.name}>
          {me?.name}
        </span>
        <button
          class="button quiet compact"
          aria-label={themeLabel}
          title={themeLabel}
          onClick={toggleTheme}
        >
          <Icon name={isDark ? "sun" : "moon"} />
        </button>
        <button
          class="button quiet compact"
          aria-label="Sign out"
          title="Sign out"
          onClick={() => void signOut()}
        >
          <Icon name="exit" />
        </button>
      </div>
    </header>
  );
}
