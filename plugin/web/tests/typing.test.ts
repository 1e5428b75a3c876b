// Nothing typed is lost.

import { expect, test } from 'vitest'
import { button, field, group, openSettings, problems, save, tab, textOf } from './app.ts'
import { allowlist, LIMITS, numbered, PA, PB, POOL, ROUTED, start } from './stage.ts'

test('a renamed policy takes its references along, and whatever has a name is kept', async () => {
  const policy = (more = {}) => ({ ...PA, reasoningEfforts: ['low'], ...more })
  const models = { a: policy({ spawnableModels: ['a', 'b'] }), b: policy() }
  const stage = await start({ [ROUTED]: { maxDepth: 3, rootModels: ['b', 'a'], models } })
  const page = await openSettings(await stage.open())
  await tab(page, 'Routed tool').click()
  // By way of no name at all, and then of the other policy's.
  await field(group(page, 'Policy 1'), 'Name').clear()
  await field(group(page, 'Policy 1'), 'Name').pressSequentially('big ')
  await save(page)
  const renamed = { big: policy({ spawnableModels: ['big', 'b'] }), b: policy() }
  expect(stage.saved(ROUTED)).toEqual({ maxDepth: 3, rootModels: ['b', 'big'], models: renamed })

  await button(page, 'Add policy').click()
  await field(group(page, 'Policy 3'), 'Name').fill('new')
  await button(group(page, 'Policy 3'), 'Add fallback').click()
  await button(page, 'Save changes').click()
  await textOf(group(page, 'Policy 3')).toContain('is required')
  await button(page, 'Discard').click()

  await field(group(page, 'Policy 1'), 'Name').fill('2')
  await field(group(page, 'Policy 2'), 'Name').fill('1')
  await button(page, 'Save changes').click()
  await textOf(problems(group(page, 'Policy 2'))).toContain('whole numbers')
  await button(page, 'Discard').click()

  await tab(page, 'Limits and spend').click()
  await button(page, 'Add price list').click()
  await field(group(page, 'Price list 1'), 'Provider').fill('pa')
  await button(page, 'Add model').click()
  await save(page)
  expect(stage.saved(LIMITS)).toEqual({ prices: { pa: {} } })
})

test('what is loosely written or typed is shown and saved as it is meant', async () => {
  const row = { strategy: 'Adaptive', failoverEnabled: 'no', models: [PA, PB, { ...PB, reasoningEffort: 'low' }] }
  const stage = await start({ [POOL]: row }, { models: ['m', 'global', 'alto'] })
  const page = await openSettings(await stage.open())
  expect(await page.getByRole('radio', { name: 'Adaptive' }).isChecked()).toBe(true)
  expect(await page.locator('output').innerText()).toBe('')

  await button(group(page, 'Route 2'), 'Remove').dblclick()
  await field(group(page, 'Route 1'), 'Model').fill('al')
  await expect.poll(() => page.getByRole('option').allInnerTexts()).toEqual(['alto', 'global'])
  await field(group(page, 'Route 1'), 'Model').fill(' alto ')
  await field(page, 'Other…').fill('auth, HTTP_401')
  await save(page)
  expect(stage.saved(POOL)).toEqual({
    strategy: 'adaptive',
    failoverEnabled: false,
    models: [{ ...PA, model: 'alto' }, row.models[2]],
    failoverOn: ['AUTH', 'HTTP_401'],
  })
})

test('a reload asks first and keeps the edit, and comments are not dropped unasked', async () => {
  const stage = await start(
    `- id: ${POOL}\n  config:\n    # The cheap one.\n    models: [{ provider: pa, model: m }]\n`,
  )
  const page = await openSettings(await stage.open())
  await field(page, 'Weight').fill('7')
  const asked: string[] = []
  page.on('dialog', (dialog) => asked.push(dialog.type()) && dialog.accept())
  await page.reload()
  expect(asked).toEqual(['beforeunload'])
  await openSettings(page)
  expect(await field(page, 'Weight').inputValue()).toBe('7')

  await button(page, 'Save changes').click()
  await button(page.getByRole('dialog', { name: 'Save without the comments?' }), 'Cancel').click()
  expect(stage.saved(POOL)).toEqual({ models: [PA] })
  await button(page, 'Save changes').click()
  await button(page, 'Save anyway').click()
  await textOf(page.locator('output')).toMatch(/^Saved/)
  expect(stage.saved(POOL)).toEqual({ models: [{ ...PA, weight: 7 }] })
})

test('a save that gets no answer ends, and keeps the edit', async () => {
  const stage = await start({ [ROUTED]: allowlist(numbered('p', 1)) })
  const page = await openSettings(await stage.open())
  await page.clock.install()
  await page.route(/yardmaster\/review/, () => {})
  await field(page, 'Model').fill('m')
  await button(page, 'Save changes').click()
  await textOf(page.locator('output')).toBe('Saving…')
  await page.clock.fastForward('00:21')
  await textOf(page.getByRole('tabpanel').getByRole('alert')).toContain('has not answered')
  await textOf(page.locator('output')).toBe('Unsaved changes')
})
