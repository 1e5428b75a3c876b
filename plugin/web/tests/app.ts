// The host's web app in Chromium, and the ways in which a user finds things in it.

import { execFileSync } from 'node:child_process'
import { buildSync } from 'esbuild'
import { type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core'
import { expect, onTestFinished } from 'vitest'
import type { Generation } from './stand-in.ts'

export type Within = Page | Locator

export interface Options extends BrowserContextOptions {
  /** A later host for the plugin to see, in place of the installed one. */
  generation?: Generation
}

function standIn(generation: Generation): string {
  const define = { GENERATION: JSON.stringify(generation), 'process.env.NODE_ENV': '"development"' }
  const { outputFiles } = buildSync({
    entryPoints: ['plugin/web/tests/stand-in.ts'],
    bundle: true,
    write: false,
    define,
  })
  return outputFiles.map(({ text }) => text).join('')
}

/** Starts Chromium for one test, which fails if any page throws. The result opens a tab of the app at `url`. */
export async function launch(): Promise<(url: string, options?: Options) => Promise<Page>> {
  // The headless shell loads the app in two thirds of the time.
  const find = 'command -v chromium-headless-shell || command -v chromium'
  const executablePath = execFileSync('sh', ['-c', find], { encoding: 'utf8' }).trim()
  const browser = await chromium.launch({ executablePath, args: ['--disable-quic'] })
  const crashes: string[] = []
  onTestFinished(async () => {
    await browser.close()
    expect(crashes).toEqual([])
  })
  return async (url, { generation, ...options } = {}) => {
    const page = await browser.newPage({ locale: 'en-US', viewport: { width: 1280, height: 900 }, ...options })
    page.setDefaultTimeout(1000 * Number(process.env.TESTKIT_PATIENCE ?? 90))
    page.on('pageerror', (error) => crashes.push(error.message))
    // The app does not connect while the browser thinks itself offline, as it does with loopback alone.
    await page.addInitScript(() => Object.defineProperty(navigator, 'onLine', { value: true }))
    if (generation) await page.addInitScript(standIn(generation))
    await page.goto(url)
    // It opens a session by itself, and a click before then races with that.
    await composer(page).waitFor()
    return page
  }
}

export const composer = (page: Page): Locator => page.locator('[contenteditable=true]')

const byRole =
  (role: Parameters<Page['getByRole']>[0]) =>
  (within: Within, name: string | RegExp): Locator =>
    within.getByRole(role, { name, exact: true })

export const button = byRole('button')
export const group = byRole('group')
export const region = byRole('region')
export const field = (within: Within, name: string): Locator => within.getByLabel(name, { exact: true })
/** By the start of its name, which may go on with a mark such as "Unsaved changes". */
export const tab = (page: Page, name: string | RegExp): Locator => page.getByRole('tab', { name })
export const textOf = (locator: Locator): ReturnType<typeof expect.poll<string>> =>
  expect.poll(() => locator.innerText())

export const problems = (within: Within): Locator => within.locator('.ym-problems')

export async function pick(within: Within, label: string, option: string): Promise<void> {
  await field(within, label).click()
  await within.getByRole('option', { name: option, exact: true }).click()
}

/** Goes from a session to one of its children's. */
export async function openChild(page: Page, label: string): Promise<void> {
  await button(page, /\d+ subagents?/).click()
  await page.getByRole('treeitem', { name: label }).click()
  await button(page, /\d+ subagents?/).waitFor({ state: 'detached' })
}

/** Goes to the list of plugins, and gives the button that opens this one's page. */
export async function findSettings(page: Page): Promise<Locator> {
  await button(page, /^(Plugins|插件)$/)
    .first()
    .click()
  const link = button(page, /^(View|查看) ?Yardmaster/)
  await link.waitFor()
  return link
}

export async function openSettings(page: Page): Promise<Page> {
  await (await findSettings(page)).click()
  await page.locator('.ym-form').waitFor()
  return page
}

export async function save(page: Page): Promise<void> {
  await button(page, 'Save changes').click()
  await page.locator('output', { hasText: /^Saved/ }).waitFor()
}

export async function send(page: Page, message: string): Promise<void> {
  await composer(page).fill(message)
  await button(page, /^(Send message|发送消息)$/).click()
}

/** In a tab that has just opened, on a blank session. The scripted main agent answers a first message by delegating. */
export const delegate = (page: Page): Promise<void> => send(page, 'Delegate.')
