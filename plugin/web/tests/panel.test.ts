// The live panel, and the routes that feed it.

import type { Locator, Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { button, delegate, openChild, region, send, tab, textOf } from './app.ts'
import { allowlist, fanOut, LIMITS, numbered, PA, PB, POOL, ROUTED, start } from './stage.ts'

const pool = { [POOL]: { models: [PA, PB] } }
const routeLine = (page: Page, name: string, title = 'Routes'): Locator =>
  region(page, title).getByRole('row', { name })

test('a failover shows as it happens, as text, and the resting route can be put back', async () => {
  const stage = await start(pool)
  const page = await stage.open()
  await stage.order('script', fanOut(4, 3, { description: '<b>bold</b>' }))
  await stage.order('hold', { step: 1 })
  await delegate(page)
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Subagents')).toContain('4 running')
  await textOf(routeLine(page, 'pb/m')).toMatch(/Ready\s+2\s+0.*50%/s)

  await stage.order('fail', { provider: 'pb', status: 402, message: 'Insufficient balance <i>now</i>' })
  await stage.order('hold', { step: 2 })
  await textOf(routeLine(page, 'pb/m')).toMatch(/Resting\s+until .*402: Insufficient balance <i>now<\/i>/s)
  const moves = page.locator('.ym-track [data-activity=moved]')
  await expect.poll(() => moves.count()).toBe(2)
  await moves.first().hover()
  await textOf(page.locator('.ym-tip')).toMatch(/^Moved from pb\/m to pa\/m: \S/)

  const moved = page.locator('.ym-child', { has: page.locator('[data-activity=moved]') }).first()
  await moved.locator('summary').press('Enter')
  await textOf(moved).toMatch(/<b>bold<\/b>.*Request failed · pb\/m.*Moved from pb\/m to pa\/m/s)

  await stage.order('release')
  await textOf(region(page, 'Last fan-out')).toMatch(/Finished\s+4\s+Failed\s+0\s+Moves\s+2/)
  await button(routeLine(page, 'pb/m'), 'Put back').click()
  await textOf(routeLine(page, 'pb/m')).toContain('Ready')

  await tab(page, 'Chat').click()
  await send(page, '/routes ')
  await page
    .getByText(/^2 routes \(2 ready\):.*4 finished, 0 failed, 2 moves/s)
    .first()
    .waitFor()
})

test('the queue, the budgets and the usage chart agree with what the providers served', async () => {
  const limits = {
    providers: { pa: { maxConcurrent: 1 } },
    prices: { pa: { m: { input: 100, output: 1000 } } },
    budgets: [{ per: 'month', cost: 2 }],
  }
  const stage = await start({ [POOL]: PA, [LIMITS]: limits })
  const page = await stage.open()
  await stage.order('script', fanOut(3, 1))
  await stage.order('hold', { step: 0 })
  await delegate(page)
  await tab(page, 'Routes').click()
  await textOf(routeLine(page, 'pa/m')).toMatch(/Full\s+1 \/ 1\s+2/)
  expect(await page.locator('.ym-track [data-activity=waiting]').count()).toBeGreaterThanOrEqual(2)

  // Each scripted answer reports 1,000 tokens in and 100 out.
  await stage.order('release')
  await textOf(region(page, 'Budgets')).toMatch(/Cost per month\s+30%\s+0.60 of 2.00/)
  const usage = region(page, 'Usage in all sessions')
  await tab(page, 'This month').click()
  await textOf(usage.getByRole('row', { name: 'pa/m' })).toMatch(/3\s+3.3K\s+0.60\s+100%/)
  await button(usage, 'Cost').click()
  await usage.getByRole('img', { name: 'pa/m: 0.60' }).waitFor()
})

test('in Chinese, a refused credential and the children that it failed are told in Chinese', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await stage.open({ locale: 'zh-CN' })
  await stage.order('fail', { provider: 'pa', status: 401, message: 'Invalid API key' })
  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  await tab(page, '路由').click()
  await textOf(routeLine(page, 'pa/m', '路由')).toContain('凭据被拒')
  await textOf(region(page, '最近一批任务').getByRole('alert')).toMatch(/^1 个失败：.*\p{Script=Han}/u)
})

test('the timeline can be narrowed to the children that failed, and a child’s session shows it too', async () => {
  const stage = await start(pool)
  const page = await stage.open()
  await stage.order('fail', { provider: 'pb', status: 401, message: 'Invalid API key' })
  await stage.order('script', fanOut(2, 1))
  await delegate(page)
  await tab(page, 'Routes').click()
  await button(page, '1 finished').waitFor()
  await button(page, '1 failed').click()
  expect(await page.locator('.ym-child summary').getAttribute('aria-label')).toMatch(/^task \d: Failed$/)
  await button(page, '1 failed').click()
  expect(await page.locator('.ym-child').count()).toBe(2)

  const stream = page.waitForRequest(/yardmaster\/status/)
  await openChild(page, 'task 1')
  await tab(page, 'Routes').click()
  await stream
  await textOf(region(page, 'Subagents')).toMatch(/1 finished\s+1 failed/)
})

test('the panel lists 200 children, and holds a stream only while it is open', async () => {
  const stage = await start({ ...pool, subagent: { maxActiveSubagents: 200 } })
  const page = await stage.open()
  const streams = new Set()
  page.on('request', (request) => request.url().includes('/api/yardmaster/status') && streams.add(request))
  page.on('requestfailed', (request) => streams.delete(request))
  await stage.order('script', fanOut(200, 1))
  await delegate(page)
  await stage.order('finished', { children: 200 })
  expect(streams.size).toBe(0)

  await tab(page, 'Routes').click()
  await textOf(region(page, 'Subagents')).toContain('200 finished')
  expect(await page.locator('.ym-child').count()).toBe(200)
  expect(streams.size).toBe(1)

  await tab(page, 'Chat').click()
  await expect.poll(() => streams.size).toBe(0)
})

test('of many routes, the one in trouble stays in view, and the rest are a click away', async () => {
  const models = numbered('m', 30)
  const stage = await start(
    { [POOL]: { provider: 'pa', models: [...models, PB], strategy: 'priority' }, [ROUTED]: allowlist(['p'], PB) },
    { models: ['m', ...models] },
  )
  const page = await stage.open()
  await stage.order('fail', { provider: 'pb', status: 402, message: 'Insufficient balance' })
  await stage.order('script', { tool: 'routed_subagent', calls: [{ model: 'p', reasoning_effort: 'low' }], steps: 1 })
  await delegate(page)
  await tab(page, 'Routes').click()
  await textOf(routeLine(page, 'pb/m')).toContain('Resting')
  const lines = region(page, 'Routes').getByRole('rowheader')
  expect(await lines.count()).toBe(12)
  await button(page, 'Show all 31').click()
  expect(await lines.count()).toBe(31)
})

test('the routes refuse a caller who is not logged in, and name what is wrong with a bad request', async () => {
  const stage = await start(pool)
  const address = (path: string): string => new URL(`/api/yardmaster/${path}`, stage.url).href
  expect((await fetch(address('status?session=s&period=day'))).status).toBe(401)
  for (const path of ['review', 'command?session=s', 'story?child=c&start=0', 'reset?provider=pa&model=m']) {
    expect((await fetch(address(path), { method: 'POST', body: '{}' })).status).toBe(401)
  }

  const { request } = await stage.open()
  const answer = await request.get(address('status?session=s&period=year'))
  expect([answer.status(), await answer.text()]).toEqual([400, 'period must be one of: day, week, month'])
  expect((await request.post(address('review'), { data: Buffer.from('{') })).status()).toBe(400)
})
