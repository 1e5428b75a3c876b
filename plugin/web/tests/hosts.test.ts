// The views on stand-ins for the hosts that cannot be installed here; see stand-in.ts.

import { expect, test } from 'vitest'
import { button, delegate, field, group, openSettings, pick, region, save, tab, textOf } from './app.ts'
import { fanOut, PB, POOL, start } from './stage.ts'

test.for([
  { generation: '0.2.2', react: [] },
  { generation: '0.3', react: ['19'] },
  { generation: '0.4', react: ['19'] },
] as const)(
  'on $generation, a pool is built from the catalog and the panel follows its children',
  async ({ generation, react }) => {
    const stage = await start()
    const page = await openSettings(await stage.open({ generation }))
    const drawnBy = page.locator('[data-slot-item]:has(.ym-settings)')
    expect(await drawnBy.evaluateAll((all) => all.map(({ dataset }) => dataset.slotItem?.slice(0, 2)))).toEqual(react)
    await button(page, 'Add route').click()
    await pick(group(page, 'Route 1'), 'Provider', 'pb')
    await pick(group(page, 'Route 1'), 'Model', 'm')
    await save(page)
    expect(stage.saved(POOL)).toEqual({ models: [PB] })

    await stage.order('script', fanOut(2, 1))
    await button(page, 'New session').last().click()
    await delegate(page)
    await tab(page, 'Routes').click()
    await textOf(region(page, 'Subagents')).toContain('2 finished')
  },
)

test('with none of the optional services, the page says what it lacks and still saves', async () => {
  const stage = await start()
  const page = await openSettings(await stage.open({ generation: 'bare' }))
  await page.getByText('The host lists no models').waitFor()
  await field(page, 'Provider').fill('pb')
  await field(page, 'Model').fill('m')
  await save(page)
  expect(stage.saved(POOL)).toEqual(PB)
})
