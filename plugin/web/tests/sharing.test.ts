// A store, from the settings page to the panel.

import { expect, test } from 'vitest'
import { button, delegate, field, openSettings, problems, region, save, tab, textOf } from './app.ts'
import { fanOut, LIMITS, PA, POOL, start } from './stage.ts'

test('a server is named on the page, never with its password, and the panel shows each host’s slots', async () => {
  const other = await start()
  const url = await other.order<string>('startStore')
  const store = { url, namespace: 'team' }
  const stage = await start({ [POOL]: PA })
  other.editByHand({ [POOL]: PA, [LIMITS]: { store } })

  const page = await openSettings(await stage.open())
  await tab(page, 'Limits and spend').click()
  await field(page, 'Server address').fill(url.replace('//', '//:hunter2@'))
  await field(page, 'Namespace').fill('team')
  await button(page, 'Save changes').click()
  await textOf(problems(page)).toMatch(/^Server address: must not hold a password.*“Password variable”$/)
  expect(stage.saved(LIMITS)).toBeUndefined()
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain('hunter2')
  await field(page, 'Server address').fill(url)
  await save(page)
  expect(stage.saved(LIMITS)).toEqual({ store })

  await button(page, 'New session').last().click()
  for (const [host, tab, children] of [
    [other, await other.open(), 3],
    [stage, page, 2],
  ] as const) {
    await host.order('script', fanOut(children, 1))
    await host.order('hold', { step: 0 })
    await delegate(tab)
    await host.order('held', { children })
  }
  await tab(page, 'Routes').click()
  const sharing = region(page, 'Sharing')
  await textOf(sharing).toMatch(/Reached\s+127.0.0.1:\d+, namespace team.*this host\s+pa\s+2\s.*:\d+\s+pa\s+3\s/s)

  await other.order('stopStore')
  await textOf(sharing).toMatch(/Out of reach.*check “Server address”/s)
  await textOf(page.getByRole('complementary', { name: 'Yardmaster' })).toContain('is out of reach')
})
