// What is shown is what is in force.

import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { button, delegate, field, openChild, openSettings, region, send, tab, textOf } from './app.ts'
import { fanOut, LIMITS, PA, PB, POOL, start } from './stage.ts'

test('an overridden row shows the values in force, and cannot be edited', async () => {
  const overlay = [{ id: POOL, config: { models: [{ ...PB, weight: 5 }] } }]
  const stage = await start({ [POOL]: { models: [PA] } }, { overlay })
  const page = await openSettings(await stage.open())
  await page.getByText('These are the values in force').waitFor()
  expect([await field(page, 'Weight').inputValue(), await field(page, 'Weight').isDisabled()]).toEqual(['5', true])
})

test('a save that half succeeds says so, and a lost connection is not called a refusal', async () => {
  // An override that agrees with the profile only shows when the host refuses to write.
  const limits = { maxWaitMs: 5000 }
  const stage = await start(
    { [POOL]: { models: [PA] }, [LIMITS]: limits },
    { overlay: [{ id: LIMITS, config: limits }] },
  )
  const page = await openSettings(await stage.open())
  await field(page, 'Weight').fill('2')
  await tab(page, 'Limits and spend').click()
  await field(page, 'Longest wait').fill('7000')
  const alert = page.getByRole('tabpanel').getByRole('alert')

  await page.route(/yardmaster\/review/, (route) => route.abort())
  await button(page, 'Save changes').click()
  await textOf(alert).toMatch(/^The host could not be reached/)

  await page.unrouteAll()
  await button(page, 'Save changes').click()
  await textOf(page.locator('output')).toBe('Only “Default pool” was saved, not “Limits and spend”.')
  await textOf(alert).toMatch(/^The host did not accept .*overridden by a home patch/)
  expect(await field(page, 'Longest wait').inputValue()).toBe('7000')
})

test('/routes answers in a new session, in the chat and in a child’s session, whose page names its route', async () => {
  const stage = await start({ [POOL]: { models: [PB] } })
  const page = await stage.open()
  const answer = region(page, '/routes')
  await send(page, '/routes ')
  await textOf(answer).toContain('pb/m: ready')
  await button(answer, 'Close').click()

  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  await stage.order('finished', { children: 1 })
  await button(page, /1 subagent/).waitFor()
  await send(page, '/routes nonsense')
  await textOf(answer.last()).toMatch(/Use \/routes, .*month\]\.$/s)

  await openChild(page, 'task 0')
  await textOf(page.getByRole('note', { name: 'Route' })).toBe('pb/m')
  await send(page, '/routes usage')
  await textOf(answer).toContain('pb/m: 1 request')
  expect(await stage.order('finished', { children: 1 })).toHaveLength(1)
})

test('after a restart, a session still has its children, its receipt and its spent budget', async () => {
  const stage = await start({ [POOL]: PA, [LIMITS]: { budgets: [{ per: 'session', tokens: 1000 }] } })
  async function expectSpent(page: Page): Promise<void> {
    await tab(page, 'Routes').click()
    await textOf(region(page, 'Last fan-out')).toMatch(/Finished\s+1/)
    await textOf(region(page, 'Subagents')).toContain('1 finished')
    await textOf(region(page, 'Budgets')).toMatch(/Spent\s+1.1K of 1K/)
    await textOf(region(page, 'Routes')).toContain('Over budget')
  }
  const before = await stage.open()
  await stage.order('script', fanOut(1, 1))
  await delegate(before)
  await expectSpent(before)
  await tab(before, 'Chat').click()
  await before.getByText('Noted.').first().waitFor()
  await before.close()

  await stage.order('restart')
  const after = await stage.open()
  await after.getByRole('treeitem', { name: 'Delegate' }).click()
  await expectSpent(after)
  await openChild(after, 'task 0')
  await textOf(after.getByRole('note', { name: 'Route' })).toBe('pa/m')
})

test('an unreadable ledger is announced, and does not read as no use', async () => {
  const stage = await start({ [POOL]: PA, [LIMITS]: { budgets: [{ per: 'day', tokens: 200_000 }] } })
  mkdirSync(dirname(stage.ledger), { recursive: true })
  writeFileSync(stage.ledger, 'no database '.repeat(100))
  const page = await stage.open()
  await stage.order('script', fanOut(1, 1))
  await delegate(page)
  await textOf(page.getByRole('complementary', { name: 'Yardmaster' })).toContain('ledger is out of use')
  await tab(page, 'Routes').click()
  await textOf(region(page, 'Budgets')).toMatch(/Not known\s+The use of 200K cannot be read/)
  await textOf(region(page, 'Usage in all sessions')).toContain('ledger is out of use')
})

test('invalid settings are announced wherever the user is, until that is dismissed', async () => {
  const stage = await start({ [POOL]: { ...PA, stratgy: 'random' } })
  const page = await stage.open()
  const alerts = page.getByRole('complementary', { name: 'Yardmaster' })
  await textOf(alerts).toContain('Some settings are invalid')
  await button(alerts, 'Close').click()
  await page.reload()
  await openSettings(page)
  expect(await alerts.count()).toBe(0)
})
