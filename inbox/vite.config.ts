import { defineConfig } from "vite";

export default defineConfig({
  build: {
    target: "es2023",
    // The content security policy admits no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
  },
  worker: {
    // Mermaid's worker loads each kind of diagram apart, which takes modules. The other workers import nothing.
    format: "es",
    rolldownOptions: {
      output: {
        // A service worker controls only the paths below its own, and its address must not change.
        entryFileNames: ({ name }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js"),
      },
    },
  },
});
