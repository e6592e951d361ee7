// Draws the installed app's icons from icon.svg. They fill their square, because the system cuts the corners.
import { readFile } from "node:fs/promises";
import { launch } from "../../tests/inbox/browser.js";

const inPublic = (name: string) => new URL(`../public/${name}`, import.meta.url).pathname;

const svg = (await readFile(inPublic("icon.svg"), "utf8")).replace(/ rx="\d+"/, "");
const browser = await launch();
for (const size of [192, 512]) {
  const page = await browser.newPage({ viewport: { width: size, height: size } });
  await page.setContent(`<body style="margin:0;display:grid">${svg}`);
  await page.screenshot({ path: inPublic(`icon-${size}.png`) });
}
await browser.close();
