// A real host with the packed plugin and the scripted providers `pa` and `pb`, and Chromium to use it with.

import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import { parse, stringify } from 'yaml'

export const POOL = 'subagent-default-model'
export const ROUTED = 'routed-subagent'
export const LIMITS = 'yardmaster'
export const PA = { provider: 'pa', model: 'm' }
export const PB = { provider: 'pb', model: 'm' }

const patchOf = (rows: object) => stringify(Object.entries(rows).map(([id, config]) => ({ id, config })))

/** Starts everything for one test. `rows` maps a row's id to its configuration. */
export async function start(rows: object = {}, overlay: object[] = []) {
  const setup = JSON.stringify({ patch: patchOf(rows), overlay })
  const stage = spawn('target/debug/web-stage', [setup], { stdio: ['pipe', 'pipe', 'inherit'] })
  const exit = once(stage, 'exit')
  const answers = createInterface(stage.stdout)[Symbol.asyncIterator]()
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim()
  const browser = await chromium.launch({ executablePath, args: ['--disable-quic'] })
  const crashes: string[] = []
  onTestFinished(async () => {
    stage.stdin.end()
    await Promise.all([browser.close(), exit])
    expect(crashes).toEqual([])
  })

  /** Gives the stage one of the orders in web-stage.rs. */
  async function order(order: string, details = {}) {
    stage.stdin.write(`${JSON.stringify({ order, ...details })}\n`)
    const { done, value } = await answers.next()
    if (done) throw new Error('The stage has exited; its error is above.')
    return JSON.parse(value)
  }

  const { url, profile } = await order('locate')
  const patch = join(profile, 'cordis.patch.yml')
  return {
    url,
    order,
    saved: (row: string) => parse(readFileSync(patch, 'utf8')).find(({ id }) => id === row)?.config,
    editByHand: (rows: object) => writeFileSync(patch, patchOf(rows)),
    async open(options: BrowserContextOptions = {}) {
      const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1280, height: 900 }, ...options })
      page.setDefaultTimeout(90_000)
      page.on('pageerror', (error) => crashes.push(error.message))
      // The app does not connect while the browser thinks itself offline, as it does with loopback alone.
      await page.addInitScript(() => Object.defineProperty(navigator, 'onLine', { value: true }))
      await page.goto(url)
      return page
    },
  }
}

export const button = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true })
export const group = (within: Page | Locator, name: string) => within.getByRole('group', { name, exact: true })
export const field = (within: Page | Locator, name: string) => within.getByLabel(name, { exact: true })
export const tab = (page: Page, name: string | RegExp) => page.getByRole('tab', { name })
export const textOf = (locator: Locator) => expect.poll(() => locator.innerText())

export async function openSettings(page: Page) {
  await button(page, /^(Plugins|插件)$/)
    .first()
    .click()
  await button(page, /^(View|查看) ?Yardmaster/).click()
  await page.locator('.ym-form').waitFor()
  return page
}

/** Sends the first message of a new session, to which the scripted main agent answers by delegating. */
export async function delegate(page: Page) {
  await button(page, /^(New session|新建会话)$/)
    .last()
    .click()
  await page.locator('[contenteditable=true]').fill('Delegate.')
  await button(page, /^(Send message|发送消息)$/).click()
}

export async function save(page: Page) {
  await button(page, 'Save changes').click()
  await page.locator('output', { hasText: /^Saved/ }).waitFor()
}
