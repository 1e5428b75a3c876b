// A plan, from the settings page to the panel.

import { expect, test } from 'vitest'
import { button, delegate, field, group, openSettings, pick, region, save, tab, textOf } from './app.ts'
import { fanOut, LIMITS, PA, PB, POOL, start } from './stage.ts'

test('a plan that is set up on the page fills during a fan-out, and the wait for its reset can be given up', async () => {
  const stage = await start({ [POOL]: PA })
  const page = await openSettings(await stage.open())
  await tab(page, 'Limits and spend').click()
  await field(page, 'Longest wait for a reset').fill('2h')
  await button(page, 'Add provider').click()
  await pick(group(page, 'Provider 1'), 'Provider', 'pa')
  await button(page, 'Add plan').click()
  await button(page, 'Add window').click()
  await field(group(page, 'Window 1'), 'Period').selectOption('A duration')
  await field(group(page, 'Window 1'), 'Length').fill('90 min')
  await field(group(page, 'Window 1'), 'Requests').fill('4')
  await save(page)
  const plan = { windows: [{ every: '90 min', requests: 4 }] }
  expect(stage.saved(LIMITS)).toEqual({ maxResetWaitMs: '2h', providers: { pa: { plan } } })

  await stage.order('script', fanOut(1, 5))
  await stage.order('hold', { step: 2 })
  await button(page, 'New session').last().click()
  await delegate(page)
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Plans')).toMatch(/Requests per 1h 30m on pa\s+50%\s+2 of 4 · renews \S/)

  await stage.order('release')
  await textOf(region(page, 'Plans')).toMatch(/Spent\s+4 of 4/)
  await textOf(page.getByRole('complementary', { name: 'Yardmaster' })).toContain('reset')
  await button(page, 'Stop waiting').click()
  await textOf(region(page, 'Last fan-out')).toMatch(/Failed\s+1/)
})

test('with cheapest and a plan that is read, the plan does the work and the receipt says what it saved', async () => {
  const price = { m: { input: 100, output: 1000 } }
  const stage = await start({ [POOL]: { models: [PA, PB] }, [LIMITS]: { prices: { pa: price, pb: price } } })
  await stage.order('publish', { path: '/pb/v1/usages', body: { usage: { limit: '100', used: '41' } } })
  const page = await openSettings(await stage.open())
  await page.getByRole('radio', { name: 'Cheapest' }).check()
  await tab(page, 'Limits and spend').click()
  await field(page, 'Currency').selectOption('USD')
  await button(page, 'Add provider').click()
  await pick(group(page, 'Provider 1'), 'Provider', 'pb')
  await button(page, 'Add plan').click()
  await field(page, 'Read usage from').selectOption('Kimi Code')
  await save(page)
  expect(stage.saved(LIMITS)).toMatchObject({ providers: { pb: { plan: { usage: 'kimi' } } } })

  await stage.order('script', fanOut(2, 1))
  await button(page, 'New session').last().click()
  await delegate(page)
  expect(await stage.order('finished', { children: 2 })).toMatchObject([{ provider: 'pb' }, { provider: 'pb' }])
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Plans')).toMatch(/on pb\s+4\d%.*read \d/s)
  // Each scripted answer reports 1,000 tokens in and 100 out.
  await textOf(region(page, 'Last fan-out')).toMatch(/Cost\s+\$0.00\s+Saved by plans\s+\$0.40/)
})
