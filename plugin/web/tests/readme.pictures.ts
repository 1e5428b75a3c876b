// Takes the screenshots in docs/images from `cargo xtask demo --web`: `node_modules/.bin/vitest run --mode pictures`.
//
// They are set in Inter (Debian's fonts-inter) and Noto Sans CJK, where those are installed.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { onTestFinished, test } from 'vitest'
import { launch, openSettings, send, tab } from './app.ts'

const FONTS = ':root { --dsh-font-family-text: Inter, "Noto Sans CJK SC" !important }'
const WIDTH = 1000

async function startDemo(): Promise<string> {
  const demo = spawn('cargo', ['xtask', 'demo', '--web'], { stdio: ['pipe', 'pipe', 'inherit'] })
  const exit = once(demo, 'exit')
  onTestFinished(async () => {
    demo.stdin.end('\n')
    await exit
  })
  return new Promise((resolve, reject) => {
    createInterface(demo.stdout).on('line', (line) => line.startsWith('Open ') && resolve(line.slice('Open '.length)))
    exit.then(() => reject(new Error('The demo has exited; its error is above.')))
  })
}

test.for([
  { locale: 'en-US', suffix: '', task: 'Review the repository', routes: 'Routes' },
  { locale: 'zh-CN', suffix: '.zh', task: '审查这个仓库', routes: '路由' },
])('the panel and the page in $locale', async ({ locale, suffix, task, routes }) => {
  const open = await launch()
  const page = await open(await startDemo(), {
    locale,
    viewport: { width: WIDTH, height: 1200 },
    deviceScaleFactor: 1.4,
  })
  await page.addStyleTag({ content: FONTS })

  /** Takes the window from its top down to just below an element. */
  async function shoot(name: string, last: string): Promise<void> {
    await page.mouse.move(0, 0)
    const bottom = await page.locator(last).evaluate((element) => element.getBoundingClientRect().bottom)
    const clip = { x: 0, y: 0, width: WIDTH, height: bottom + 20 }
    await page.screenshot({ path: `docs/images/${name}${suffix}.png`, clip })
  }

  await send(page, task)
  await tab(page, routes).click()
  await page.locator('.ym-child-name[data-tone=ok]').first().waitFor()
  await shoot('panel', '.ym-windows')
  await openSettings(page)
  await shoot('settings', '.ym-settings .ym-section:has(.ym-chips)')
})
