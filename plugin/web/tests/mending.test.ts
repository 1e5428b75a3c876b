// What the settings page does about bad input, broken files and other writers.

import { expect, test } from 'vitest'
import { button, field, group, openSettings, problems, save, tab, textOf } from './app.ts'
import { LIMITS, numbered, PA, PB, POOL, ROUTED, start } from './stage.ts'

test('a refused save writes no row, and shows each problem at its field until it is mended', async () => {
  const stage = await start({ [POOL]: { models: [PA, PB] } })
  const page = await openSettings(await stage.open())
  await field(group(page, 'Route 2'), 'Weight').fill('heavy')
  await tab(page, 'Limits and spend').click()
  await field(page, 'Longest wait').fill('5000')
  await button(page, 'Save changes').click()

  await textOf(problems(group(page, 'Route 2'))).toMatch(/^Weight: must be .*heavy/)
  await textOf(page.locator('output')).toBe('1 problem to fix')
  expect(await page.locator(':focus').inputValue()).toBe('heavy')
  expect([stage.saved(POOL), stage.saved(LIMITS)]).toEqual([{ models: [PA, PB] }, undefined])

  await button(group(page, 'Route 2'), 'Move up').click()
  expect(await problems(group(page, 'Route 2')).count()).toBe(0)
  await group(page, 'Route 1').locator('[aria-invalid=true]').fill('2')
  await problems(page).waitFor({ state: 'detached' })
  await save(page)
  expect([stage.saved(POOL), stage.saved(LIMITS)]).toEqual([
    { models: [{ ...PB, weight: 2 }, PA] },
    { maxWaitMs: 5000 },
  ])
})

test('in Chinese, the page and the validator’s messages are Chinese', async () => {
  const stage = await start({ [POOL]: { models: [PA] } })
  const page = await openSettings(await stage.open({ locale: 'zh-CN' }))
  await field(page, '权重').fill('-1')
  await button(page, '保存更改').click()
  await textOf(problems(group(page, '路由 1'))).toMatch(/^权重：应为/)
})

test('a row that was broken at start shows all it holds, and can be mended', async () => {
  const stage = await start({
    [POOL]: { provider: 'pa', models: ['m', { ...PB, wieght: 2 }], stratgy: 'random', failoverOn: { a: 1 } },
    [LIMITS]: { budgets: 'none' },
  })
  const page = await openSettings(await stage.open())
  await textOf(problems(group(page, 'stratgy'))).toContain('did you mean strategy?')
  await textOf(page.locator('output')).toBe('4 problems to fix')

  for (const [typo, key] of Object.entries({ stratgy: 'strategy', wieght: 'weight' })) {
    await field(group(page, typo), 'Unknown key').fill(key)
    await page.keyboard.press('Enter')
  }
  const codes = field(page, 'Also move on these failure codes')
  expect(await codes.inputValue()).toBe('{"a":1}')
  await codes.fill('["AUTH"]')
  await tab(page, 'Limits and spend').click()
  await button(page, 'Remove').last().click()

  await save(page)
  expect(stage.saved(POOL)).toEqual({
    provider: 'pa',
    models: ['m', { ...PB, weight: 2 }],
    strategy: 'random',
    failoverOn: ['AUTH'],
  })
  expect(stage.saved(LIMITS)).toBeUndefined()
})

test('a bad hand edit under a running host can be mended', async () => {
  const stage = await start({ [POOL]: { models: [PA] } })
  const page = await openSettings(await stage.open())
  stage.editByHand({ [POOL]: { models: [{ ...PB, weight: 'x' }] } })
  await textOf(problems(group(page, 'Route 1'))).toContain('Weight')
  await field(page, 'Weight').fill('2')
  await save(page)
  expect(stage.saved(POOL)).toEqual({ models: [{ ...PB, weight: 2 }] })
})

test('a name used twice is refused, and __proto__ is a name like any other', async () => {
  const policy = { ...PA, reasoningEfforts: ['low'] }
  const stage = await start({ [ROUTED]: { rootModels: ['a'], models: { a: policy, b: { ...policy, ...PB } } } })
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  await field(group(page, 'Policy 2'), 'Name').fill('a')
  await button(page, 'Save changes').click()
  await textOf(problems(group(page, 'Policy 2'))).toContain('used twice')

  await field(group(page, 'Policy 2'), 'Name').fill('__proto__')
  await save(page)
  expect(Object.entries(stage.saved(ROUTED)?.models ?? {})).toEqual([
    ['a', policy],
    ['__proto__', { ...policy, ...PB }],
  ])
})

test('a long list can be searched, and turns to an entry that is added, moved or refused', async () => {
  const models = numbered('m', 45)
  const stage = await start({ [POOL]: { provider: 'pa', models } }, { models })
  const page = await openSettings(await stage.open())
  const range = page.locator('.ym-pager')
  await textOf(range).toBe('1–20 of 45')
  await button(group(page, 'Route 20'), 'Move down').press('Enter')
  await textOf(range).toBe('21–40 of 45')
  await page.keyboard.press('Enter')
  expect(await field(group(page, 'Route 22'), 'Model').inputValue()).toBe('m20')

  await field(page, 'Find an entry').fill('M7')
  await field(group(page, 'Route 7'), 'Weight').fill('heavy')
  await textOf(range).toBe('1–1 of 1')
  await button(page, 'Add route').click()
  await textOf(range).toBe('41–46 of 46')

  await button(page, 'Save changes').click()
  await group(page, 'Route 7').locator('[aria-invalid=true]:focus').fill('2')
  await save(page)
  const expected: unknown[] = models.toSpliced(19, 3, 'm21', 'm22', 'm20')
  expect(stage.saved(POOL)).toEqual({ provider: 'pa', models: expected.with(6, { model: 'm7', weight: 2 }) })
})

test('a save in another tab shows at once, and never overwrites or is overwritten silently', async () => {
  const stage = await start({ [POOL]: { models: [PA] } })
  const [first, second] = [await openSettings(await stage.open()), await openSettings(await stage.open())]
  const saveWeight = async (weight: string): Promise<void> => {
    await field(first, 'Weight').fill(weight)
    await save(first)
  }
  await saveWeight('2')
  await expect.poll(() => field(second, 'Weight').inputValue()).toBe('2')

  await field(second, 'Weight').fill('9')
  await saveWeight('3')
  await button(second, 'Save changes').click()
  await second.locator('[role=alert]:focus', { hasText: 'changed elsewhere' }).waitFor()
  expect(stage.saved(POOL)).toEqual({ models: [{ ...PA, weight: 3 }] })
  await button(second, 'Keep my edits').click()
  await save(second)
  expect(stage.saved(POOL)).toEqual({ models: [{ ...PA, weight: 9 }] })

  await expect.poll(() => field(first, 'Weight').inputValue()).toBe('9')
  await field(second, 'Weight').fill('8')
  await saveWeight('4')
  await button(second, 'Load the saved version').click()
  expect(await field(second, 'Weight').inputValue()).toBe('4')
})
