// Building and saving a configuration on the settings page.

import { expect, test } from 'vitest'
import { button, delegate, field, group, openSettings, pick, region, save, tab, textOf, type Within } from './app.ts'
import { allowlist, fanOut, LIMITS, numbered, PA, PB, POOL, ROUTED, start } from './stage.ts'

test('a pool built from nothing is obeyed by the next dispatch', async () => {
  const stage = await start()
  const page = await openSettings(await stage.open())
  for (const [index, provider] of ['pa', 'pb'].entries()) {
    await button(page, 'Add route').click()
    const route = group(page, `Route ${index + 1}`)
    await pick(route, 'Provider', provider)
    await pick(route, 'Model', 'm')
  }
  await pick(group(page, 'Route 2'), 'Effort', 'high')
  await button(group(page, 'Route 2'), 'Move up').click()
  await button(page, 'Add route').click()
  await page.getByRole('radio', { name: 'Priority' }).check()
  expect(stage.saved(POOL)).toBeUndefined()

  await save(page)
  expect(stage.saved(POOL)).toEqual({ models: [{ ...PB, reasoningEffort: 'high' }, PA], strategy: 'priority' })

  await stage.order('script', { tool: 'subagent', calls: [{}, {}], steps: 1 })
  await delegate(await stage.open())
  const expected = { provider: 'pb', effort: 'high' }
  expect(await stage.order('finished', { children: 2 })).toMatchObject([expected, expected])
})

test('a policy built from nothing is obeyed by the next dispatch', async () => {
  const stage = await start()
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  await button(page, 'Add policy').click()
  const policy = group(page, 'Policy 1')
  await field(policy, 'Name').fill('quick')
  await pick(policy, 'Provider', 'pb')
  await pick(policy, 'Model', 'm')
  await field(policy, 'Output token cap').fill('2048')
  await field(policy, 'When to choose it').fill('Look-ups.')
  await field(group(policy, 'Allowed efforts'), 'low').check()
  await field(group(policy, 'May delegate to'), 'quick').check()
  await button(policy, 'Add fallback').click()
  await pick(group(policy, 'Fallback 1'), 'Provider', 'pa')
  await pick(group(policy, 'Fallback 1'), 'Model', 'm')
  await field(group(page, 'The main agent may use'), 'quick').check()
  await field(page, 'Tool name').fill('hand_off')
  await field(page, 'Maximum delegation depth').fill('2')
  await field(page, 'Allow background runs').click()

  await save(page)
  const quick = {
    ...PB,
    maxTokens: 2048,
    description: 'Look-ups.',
    reasoningEfforts: ['low'],
    spawnableModels: ['quick'],
    fallbacks: [PA],
  }
  expect(stage.saved(ROUTED)).toEqual({
    models: { quick },
    rootModels: ['quick'],
    toolName: 'hand_off',
    maxDepth: 2,
    enableRunInBackground: false,
  })

  await stage.order('script', { tool: 'hand_off', calls: [{ model: 'quick', reasoning_effort: 'low' }], steps: 1 })
  await delegate(await stage.open())
  expect(await stage.order('finished', { children: 1 })).toEqual([{ provider: 'pb', effort: 'low', maxTokens: 2048 }])
})

test('a nested delegation set up on the page runs, and the panel shows both children', async () => {
  const stage = await start()
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  for (const [index, [name, provider]] of Object.entries({ lead: 'pa', helper: 'pb' }).entries()) {
    await button(page, 'Add policy').click()
    const policy = group(page, `Policy ${index + 1}`)
    await field(policy, 'Name').fill(name)
    await pick(policy, 'Provider', provider)
    await pick(policy, 'Model', 'm')
    await field(group(policy, 'Allowed efforts'), 'low').check()
  }
  await field(group(group(page, 'Policy 1'), 'May delegate to'), 'helper').check()
  await field(group(page, 'The main agent may use'), 'lead').check()
  await field(page, 'Maximum delegation depth').fill('2')
  await save(page)

  const call = (model: string) => ({ model, reasoning_effort: 'low' })
  await stage.order('script', { tool: 'routed_subagent', calls: [call('lead')], nested: call('helper'), steps: 1 })
  await button(page, 'New session').last().click()
  await delegate(page)
  expect(await stage.order('finished', { children: 2 })).toMatchObject([{ provider: 'pb' }, { provider: 'pa' }])
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Subagents')).toMatch(/2 finished.*task 0\s+lead.*task 1\s+helper/s)
})

test('a policy is spread over two routes, and its children are too', async () => {
  const stage = await start({
    [ROUTED]: { rootModels: ['smart'], models: { smart: { ...PA, reasoningEfforts: ['low'], fallbacks: [PB] } } },
  })
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  await button(page, 'Spread this policy over several routes instead').click()
  await page.getByRole('radio', { name: 'Random' }).check()
  await page.getByRole('radio', { name: 'Round robin' }).check()
  await field(group(page, 'Allowed efforts'), 'high').check()
  await save(page)
  const smart = { reasoningEfforts: ['low', 'high'], routes: [PA, PB], strategy: 'round-robin' }
  expect(stage.saved(ROUTED)).toEqual({ rootModels: ['smart'], models: { smart } })

  await stage.order('script', { ...fanOut(2, 1, { model: 'smart', reasoning_effort: 'low' }), tool: 'routed_subagent' })
  await delegate(await stage.open())
  const served = await stage.order<{ provider: string }[]>('finished', { children: 2 })
  expect(served.map(({ provider }) => provider).sort()).toEqual(['pa', 'pb'])
})

test('off-peak prices are saved, and the page shows the price in force', async () => {
  const stage = await start({
    [POOL]: { models: [PA, PB] },
    [LIMITS]: { prices: { pa: { m: { input: 2, output: 8 } } } },
  })
  const page = await openSettings(await stage.open())
  await tab(page, 'Limits and spend').click()
  await field(page, 'Currency').selectOption('USD')
  await button(page, 'Add off-peak prices').click()
  const typed = {
    Input: '1',
    Output: '4',
    'Peak days': 'mon-fri',
    'Peak hours': '09:00-12:00, 14:00-18:00',
    'Time zone': 'Asia/Shanghai',
  }
  for (const [label, value] of Object.entries(typed)) await field(group(page, 'Off-peak prices'), label).fill(value)
  await save(page)
  expect(stage.saved(LIMITS)).toMatchObject({
    currency: 'USD',
    prices: { pa: { m: { offPeak: { input: 1, output: 4 } } } },
  })
  const table = page.getByRole('table', { name: /in USD\. The built-in table is from \d{4}-/ })
  await textOf(table.getByRole('row', { name: 'pa/m' })).toMatch(
    /2\s+8.*Yours · peak until|1\s+4.*Yours · off-peak until/s,
  )
  await textOf(table.getByRole('row', { name: 'pb/m' })).toContain('No price')
})

test('one click saves a new route together with its limits, price and budget', async () => {
  const stage = await start()
  const page = await openSettings(await stage.open())
  const fill = async (within: Within, values: Record<string, string>): Promise<void> => {
    for (const [label, value] of Object.entries(values)) await field(within, label).pressSequentially(value)
    await page.keyboard.press('Tab')
  }
  await fill(page, { Provider: 'pa', Model: 'm' })
  await field(page, 'Use the pool for forks').click()
  await fill(page, { 'Other…': 'HTTP_418' })

  await tab(page, 'Limits and spend').click()
  await fill(page, { 'Silence timeout': '90s', 'Longest wait': '5000' })
  await button(page, 'Add provider').click()
  await fill(group(page, 'Provider 1'), { Provider: 'pa', 'Concurrent requests': '4', 'Requests per minute': '60' })
  await button(page, 'Add price list').click()
  await fill(group(page, 'Price list 1'), { Provider: 'pa' })
  await button(page, 'Add model').click()
  await fill(group(page, 'Price 1'), { Model: 'm', Input: '2', Output: '8', 'Cache read': '0.05' })
  await button(page, 'Add budget').click()
  await field(page, 'Period').selectOption('Per day')
  await fill(group(page, 'Budget 1'), { Cost: '20' })

  await save(page)
  expect(stage.saved(POOL)).toEqual({ ...PA, applyToForkChildren: false, failoverOn: ['HTTP_418'] })
  expect(stage.saved(LIMITS)).toEqual({
    silenceTimeoutMs: '90s',
    maxWaitMs: 5000,
    providers: { pa: { maxConcurrent: 4, requestsPerMinute: 60 } },
    prices: { pa: { m: { input: 2, output: 8, cacheRead: 0.05 } } },
    budgets: [{ per: 'day', cost: 20 }],
  })
})

test('a pool can be built, reordered and saved by keyboard alone', async () => {
  const stage = await start({ [POOL]: { models: [PB] } })
  const page = await openSettings(await stage.open())
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key)
  }
  // A box gets its arrow when the host's catalog has arrived.
  await page.locator('[role=combobox] + .ym-icon').first().waitFor()
  await tab(page, 'Default pool').focus()
  await press('ArrowLeft')
  await button(page, 'Add budget').waitFor()
  await press('ArrowRight')
  await button(page, 'Add route').press('Enter')
  await press('p', 'a', 'ArrowDown', 'Enter', 'Tab', 'ArrowDown', 'Enter', 'Tab', 'Tab', '3', 'Tab', 'Tab', 'Enter')
  await button(page, 'Save changes').press('Enter')
  await expect.poll(() => stage.saved(POOL)).toEqual({ models: [{ ...PA, weight: 3 }, PB] })
})

test('with an empty catalog, the page says so and takes typed ids', async () => {
  const overlay = ['llm-pi-ai', 'llm-deepseek', 'llm-deepseek-account'].map((id) => ({ id, disabled: true }))
  const stage = await start({}, { overlay })
  const page = await openSettings(await stage.open())
  await page.getByText('The host lists no models').waitFor()
  await button(page, 'Add route').click()
  await field(group(page, 'Route 1'), 'Provider').fill('later')
  await field(group(page, 'Route 1'), 'Model').fill('vendor/model')
  await save(page)
  expect(stage.saved(POOL)).toEqual({ models: [{ provider: 'later', model: 'vendor/model' }] })
  await textOf(group(page, 'Route 1').locator('.ym-problems')).toContain('later')
})

test('edits outlast leaving the page until they are discarded, and a reset asks first', async () => {
  const stage = await start({ [POOL]: { provider: 'pa', models: ['m'] }, [LIMITS]: { maxWaitMs: 5000 } })
  const page = await openSettings(await stage.open())
  await field(page, 'Weight').fill('7')
  await button(page, 'New session').last().click()
  await page.locator('.ym-form').waitFor({ state: 'detached' })
  await openSettings(page)
  expect(await field(page, 'Weight').inputValue()).toBe('7')
  await button(page, 'Discard').click()
  expect(await field(page, 'Weight').inputValue()).toBe('')

  await button(page, 'Reset').click()
  await button(page.getByRole('dialog'), 'Cancel').click()
  expect(stage.saved(POOL)).toEqual({ provider: 'pa', models: ['m'] })

  await button(page, 'Reset').click()
  await button(page.getByRole('dialog'), 'Reset').click()
  await group(page, 'Route 1').waitFor({ state: 'detached' })
  expect(stage.saved(POOL)).toBeUndefined()
  expect(stage.saved(LIMITS)).toEqual({ maxWaitMs: 5000 })
})

test('of many policies, those that are chosen stay in view', async () => {
  const stage = await start({ [ROUTED]: { ...allowlist(numbered('p', 30)), rootModels: ['p30'] } })
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  const choices = group(page, 'The main agent may use')
  expect(await field(choices, 'p30').isChecked()).toBe(true)
  expect(await field(choices, 'p29').count()).toBe(0)
  await button(choices, 'Show all 30').click()
  await field(choices, 'p29').check()
  await save(page)
  expect(stage.saved(ROUTED)).toMatchObject({ rootModels: ['p30', 'p29'] })
})

test('a row that is switched off says so, and the others can still be saved', async () => {
  const stage = await start({}, { overlay: [{ id: ROUTED, disabled: true }] })
  const page = await openSettings(await stage.open())
  await page.getByRole('radio', { name: 'Random' }).check()
  await tab(page, 'Routed tool').click()
  await textOf(page.getByRole('tabpanel')).toContain('“routed-subagent” is not running')
  await save(page)
  expect(stage.saved(POOL)).toEqual({ strategy: 'random' })
})
