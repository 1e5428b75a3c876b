// Times the page and the panel on small inputs, on ten times those, and on the largest: `node_modules/.bin/vitest run --mode timing`.
//
// "Browser" is the processor time of the page's main thread, and "script" the part of it that ran JavaScript. Both
// include the host's own views, and change little when the machine is busy. "Wall" adds the host's process, and the
// driving of the browser.

import type { Page } from 'playwright-core'
import { afterAll, test } from 'vitest'
import { delegate, findSettings, tab } from './app.ts'
import { allowlist, fanOut, numbered, POOL, ROUTED, start } from './stage.ts'

const REPEATS = 10
const IDLE_MS = 1000

const results: Record<string, Record<string, number>> = {}
afterAll(() => console.table(results))

const painted = (page: Page): Promise<unknown> =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))))

/** Gives a function that records the mean cost of an action, up to the frame that shows its result. */
async function stopwatch(
  page: Page,
  input: string,
): Promise<(name: string, action: () => Promise<unknown>, times?: number) => Promise<void>> {
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable', { timeDomain: 'threadTicks' })
  async function read(): Promise<Record<string, number>> {
    const { metrics } = await session.send('Performance.getMetrics')
    const ms = (metric: string): number => 1000 * Number(metrics.find(({ name }) => name === metric)?.value)
    return { 'browser ms': ms('TaskDuration'), 'script ms': ms('ScriptDuration'), 'wall ms': performance.now() }
  }
  return async (name, action, times = 1) => {
    await painted(page)
    const before = await read()
    for (let done = 0; done < times; done++) {
      await action()
      await painted(page)
    }
    const means = Object.entries(await read()).map(([key, ms]) => [key, Math.round((ms - Number(before[key])) / times)])
    results[`${input}: ${name}`] = Object.fromEntries(means)
  }
}

// Elements are found by CSS below: a search by role costs the page more than what is being timed.

test.for([3, 30, 1000])('the page with %i routes and policies', async (count) => {
  const models = numbered('m', count)
  const rows = { [POOL]: { provider: 'pa', models }, [ROUTED]: allowlist(numbered('p', count)) }
  const page = await (await start(rows, { models: ['m', ...models] })).open()
  const link = await (await findSettings(page)).elementHandle()

  async function edit(row: keyof typeof rows, open: () => Promise<unknown>, box: string): Promise<void> {
    const time = await stopwatch(page, `${count} ${row === POOL ? 'routes' : 'policies'}`)
    await time('open', () => open().then(() => page.locator(box).first().waitFor()))
    await page.locator(box).first().focus()
    await time('keystroke', () => page.keyboard.press('1'), 3)
    const validator = new URL(`/api/yardmaster/review`, page.url()).href
    await time('validate', () => page.request.post(validator, { data: { drafts: rows, edited: [row] } }), REPEATS)
    await time('save', async () => {
      await page.click('.ym-save-bar [data-look=primary]')
      await page.locator('.ym-save-bar output', { hasText: /^Saved/ }).waitFor()
    })
  }
  await edit(POOL, async () => link?.click(), '.ym-item [inputmode=decimal]')
  await edit(ROUTED, () => page.click('.ym [role=tab]:nth-child(2)'), '[data-look=card] [inputmode=decimal]')
})

const firstEvent = (url: string): Promise<void> =>
  new Promise((resolve) => {
    const source = new EventSource(url)
    source.onmessage = () => resolve(source.close())
  })

test.for([
  { routes: 3, children: 10 },
  { routes: 30, children: 100 },
  { routes: 1000, children: 200 },
])('the panel with $routes routes and $children children', async ({ routes, children }) => {
  const models = numbered('m', routes)
  const rows = { [POOL]: { provider: 'pa', models }, subagent: { maxActiveSubagents: children } }
  const stage = await start(rows, { models })
  const page = await stage.open()
  await stage.order('script', fanOut(children, 2))
  await stage.order('hold', { step: 1 })
  await delegate(page)
  const link = await tab(page, 'Routes').elementHandle()
  await stage.order('held', { children })

  const time = await stopwatch(page, `${routes} routes, ${children} children`)
  const api = (path: string): string => new URL(`/api/yardmaster/${path}`, stage.url).href
  await time('a second of the chat, panel closed', () => page.waitForTimeout(IDLE_MS), 3)
  const stream = page.waitForRequest(/yardmaster\/status/)
  await time('open', async () => {
    await link?.click()
    await page.waitForSelector('.ym-child')
  })
  const url = (await stream).url()
  await time('the host makes an update', () => page.evaluate(firstEvent, url), REPEATS)
  await time('/routes', () => page.request.post(api(`command?${new URL(url).searchParams}`), { data: {} }), REPEATS)
  await time('a second open', () => page.waitForTimeout(IDLE_MS), 3)
  await time(
    'a second of updates',
    async () => {
      for (let sent = 0; sent < REPEATS; sent++) {
        await Promise.all([
          page.request.post(api('reset?provider=pa&model=m1'), { data: {} }),
          page.waitForTimeout(IDLE_MS / REPEATS),
        ])
      }
    },
    3,
  )
})
