// Everything can be read and reached, at any width and in either language.

import type { Locator } from 'playwright-core'
import { expect, test } from 'vitest'
import { button, composer, delegate, field, group, openSettings, region, send, tab, textOf } from './app.ts'
import { allowlist, fanOut, numbered, PA, PB, POOL, ROUTED, start } from './stage.ts'

const LONG = 'a-very-long-name-'.repeat(6)

/** Whether a click at its centre would reach it. */
const isOnTop = (locator: Locator): Promise<boolean> =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect()
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
  })

const isWithinPage = (locator: Locator): Promise<boolean> =>
  locator.evaluate((element) => {
    const [own, page] = [element, element.closest('.ym')].map((box) => box?.getBoundingClientRect())
    return !!own && !!page && own.left >= page.left - 1 && own.right <= page.right + 1
  })

test('on a phone, menus and chips stay on the page, and focus and errors stay clear of the save bar', async () => {
  const rows = { [POOL]: { provider: 'pa', models: numbered('m', 4) }, [ROUTED]: allowlist([LONG]) }
  const stage = await start(rows, { models: ['m', LONG, ...numbered('m', 4)] })
  const page = await openSettings(await stage.open())
  await page.setViewportSize({ width: 400, height: 700 })
  await field(group(page, 'Route 1'), 'Model').click()
  expect(await isWithinPage(page.getByRole('listbox'))).toBe(true)
  for (let stops = 0; stops < 25; stops++) {
    await page.keyboard.press('Tab')
    const [focus, bar] = [await page.locator(':focus').boundingBox(), await page.locator('.ym-save-bar').boundingBox()]
    expect(Number(focus?.y) + Number(focus?.height)).toBeLessThan(Number(bar?.y))
  }
  await field(group(page, 'Route 4'), 'Weight').fill('heavy')
  await tab(page, 'Routed tool').click()
  expect(await isWithinPage(page.locator('.ym-chip', { hasText: LONG }).first())).toBe(true)
  await button(page, 'Save changes').click()
  await expect.poll(() => isOnTop(page.getByText('not "heavy"'))).toBe(true)
})

test('names, short failures and the buttons at the panel’s edge can be seen and pointed at', async () => {
  const models = { [LONG]: { ...PB, reasoningEfforts: ['low'], fallbacks: [PA] } }
  const stage = await start({ [ROUTED]: { rootModels: [LONG], models } })
  const page = await stage.open()
  await stage.order('fail', { provider: 'pb', status: 402, message: 'Insufficient balance' })
  await stage.order('script', { tool: 'routed_subagent', calls: [{ model: LONG, reasoning_effort: 'low' }], steps: 3 })
  await delegate(page)
  await tab(page, 'Routes').click()
  await button(page, '1 finished').waitFor()

  for (const width of [1100, 1280, 1536]) {
    await page.setViewportSize({ width, height: 900 })
    const covered = await page.locator('.ym-panel').evaluate((panel) => {
      const { left, right, top } = (panel.firstElementChild ?? panel).getBoundingClientRect()
      const across = Array.from({ length: Math.floor((right - left) / 4) }, (_, step) => left + 1 + 4 * step)
      return across.filter((x) => !panel.contains(document.elementFromPoint(x, top + 60)))
    })
    expect(covered).toEqual([])
  }

  await page.setViewportSize({ width: 400, height: 1200 })
  const name = page.locator('.ym-child-name > span')
  expect(await name.evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth)).toBe(true)
  await page.locator('.ym-track [data-activity=failed]').hover()
  await textOf(page.locator('.ym-tip')).toMatch(/^Request failed · pb\/m/)
  expect(await isWithinPage(page.locator('.ym-tip'))).toBe(true)
})

test('a new fan-out is not hidden by an old filter, or by having paged back', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await stage.open()
  await stage.order('script', fanOut(2, 1))
  await delegate(page)
  // A fan-out ends only after a long lull, so the later ones are made from the first.
  const first = page.waitForRequest(/yardmaster\/status/)
  await tab(page, 'Routes').click()
  await button(page, '2 finished').waitFor()
  const update = await page.evaluate(async (url) => {
    const reader = (await fetch(url)).body?.pipeThrough(new TextDecoderStream()).getReader()
    let text = ''
    while (!text.endsWith('\n\n')) text += (await reader?.read())?.value
    await reader?.cancel()
    return JSON.parse(text.slice('data: '.length))
  }, (await first).url())
  const [one, two] = update.status.children
  const add = (offset: number) =>
    update.status.children.push(
      { ...one, fanOut: one.fanOut + offset },
      { ...two, fanOut: one.fanOut + offset, state: 'failed' },
    )
  await page.route(/yardmaster\/status/, (route) => route.fulfill({ body: `data: ${JSON.stringify(update)}\n\n` }))

  await button(page, '2 finished').click()
  add(1)
  await tab(page, 'Today').click()
  await button(page, '1 failed').waitFor()
  expect(await page.locator('.ym-child').count()).toBe(2)

  await button(page, 'Earlier subagents').click()
  add(2)
  await button(page, /^Go to the latest/).click()
  await button(page, '1 failed').waitFor()
})

test('in a Chinese browser, /routes and its entry in the menu are Chinese', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await stage.open({ locale: 'zh-CN' })
  await expect
    .poll(async () => {
      await composer(page).clear()
      await composer(page).pressSequentially('/rout')
      return page.getByText('查看、检查或恢复子智能体的路由').count()
    })
    .toBe(1)
  await send(page, '/routes ')
  await textOf(region(page, '/routes')).toContain('共 1 条路由')
})
