// A fault in the plugin's own views stays in them: the host's app loads and works.

import { expect, test } from 'vitest'
import { button, delegate, findSettings, region, tab, textOf } from './app.ts'
import { fanOut, LIMITS, PA, POOL, start } from './stage.ts'

test('the app loads and delegates although the host’s settings throw, and the page says so', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await stage.open()
  // As on a host that has renamed the method.
  await page.route(/dsh-yardmaster/, async (route) => {
    const script = await (await route.fetch()).text()
    const [others, ours] = script.split(/(?=id:'dsh-yardmaster')/)
    const body = `${others}${ours?.replace('.configForms.get(', '.configForms.gone(') ?? ''}`
    await route.fulfill({ contentType: 'text/javascript', body })
  })
  await page.reload()

  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Subagents')).toContain('1 finished')
  await page.unrouteAll({ behavior: 'wait' })
  await (await findSettings(page)).click()
  await page.getByText('does not let the page read its settings').waitFor()
})

test('a panel that cannot be drawn, or has lost its stream, says so and recovers', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await stage.open()
  const stream = /yardmaster\/status/
  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  await page.route(stream, (route) => route.fulfill({ contentType: 'text/event-stream', body: 'data: {}\n\n' }))
  await tab(page, 'Routes').click()
  await page.getByText('could not draw this view').waitFor()

  await page.route(stream, (route) => route.fulfill({ status: 503 }))
  await button(page, 'Try again').click()
  await page.getByText('The connection to the host is lost').waitFor()

  await page.unroute(stream)
  await textOf(region(page, 'Subagents')).toContain('1 finished')
})

test('with the row yardmaster off, the app has no panel and the pool still applies', async () => {
  const stage = await start({ [POOL]: PA }, { overlay: [{ id: LIMITS, disabled: true }] })
  const page = await stage.open()
  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  expect(await stage.order('finished', { children: 1 })).toMatchObject([{ provider: 'pa' }])
  await tab(page, 'Chat').waitFor()
  expect(await tab(page, 'Routes').count()).toBe(0)
})
