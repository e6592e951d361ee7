// The Agents view, which is fetched when it is first opened.
import "../styles/agents.css";

export { AgentList } from "./agent-list.tsx";
export { AgentPane } from "./agent-pane.tsx";
