// Warnings come from the whole configuration, every time.

import { expect, test } from 'vitest'
import { button, field, group, openSettings, problems, save, tab, textOf } from './app.ts'
import { allowlist, LIMITS, PA, PB, POOL, ROUTED, start } from './stage.ts'

test('a broken route keeps its warning through typing elsewhere and a second save', async () => {
  const stage = await start({ [POOL]: { models: [PA, { provider: 'gone', model: 'm' }] } })
  const page = await openSettings(await stage.open())
  const warning = problems(group(page, 'Route 2'))
  await textOf(warning).toContain('gone')

  for (const weight of ['heavy', '2']) {
    const reviewed = page.waitForResponse(/yardmaster\/review/)
    await field(group(page, 'Route 1'), 'Weight').fill(weight)
    await reviewed
    await textOf(warning).toContain('gone')
  }
  await save(page)
  await save(page)
  await textOf(warning).toContain('gone')

  await field(group(page, 'Route 2'), 'Provider').fill('pb')
  await warning.waitFor({ state: 'detached' })
})

test('an edit of one row is judged against the others and the host, in the page’s own words', async () => {
  const limits = { prices: { pa: { m: { input: 1, output: 2 } } }, budgets: [{ per: 'day', cost: 5 }] }
  const stage = await start({ [POOL]: { models: [PA] }, [ROUTED]: allowlist(['quick']), [LIMITS]: limits })
  const page = await openSettings(await stage.open())
  await button(page, 'Add route').click()
  await field(group(page, 'Route 2'), 'Provider').fill(PB.provider)
  await field(group(page, 'Route 2'), 'Model').fill(PB.model)
  await save(page)
  await textOf(page.locator('output')).toBe('Saved, with warnings under “Limits and spend”.')
  await tab(page, 'Limits and spend').click()
  await textOf(problems(group(page, 'Budget 1'))).toContain('pb/m')

  await field(page, 'Input').fill('0,5')
  await button(page, 'Save changes').click()
  await textOf(page.locator('output')).toBe('1 problem to fix')
  await button(page, 'Discard').click()

  await tab(page, 'Routed tool').click()
  await field(group(page, 'May delegate to'), 'quick').check()
  await button(page, 'Add fallback').click()
  await field(group(page, 'Fallback 1'), 'Provider').fill('gone')
  await field(group(page, 'Fallback 1'), 'Model').fill('m')
  await save(page)
  await page.getByText('raise “Maximum delegation depth”').waitFor()
  await textOf(problems(group(page, 'Fallback 1'))).toContain('gone')

  await button(group(page, 'Policy 1'), 'Remove').last().click()
  await save(page)
  expect(stage.saved(ROUTED)).toBeUndefined()
})
