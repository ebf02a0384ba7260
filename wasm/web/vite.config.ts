import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses, so that the page works from any sub-path.
  base: "./",
  build: { target: "es2022", chunkSizeWarningLimit: 800 },
});
