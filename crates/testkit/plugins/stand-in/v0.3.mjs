// What 0.3 changes, from the source of its alphas and from plugin authors' reports.

import { readFileSync } from 'node:fs'
import { findPackageJSON } from 'node:module'
import { Context } from '@deepseek-ai/cordis'
import { evaluatePluginCompatibility } from '@deepseek-ai/dsh-app-boot'
import { SubagentRuntime } from '@deepseek-ai/dsh-subagent'
import { ToolRuntime } from '@deepseek-ai/dsh-tools'
import { forPlugins, remove, rewriteStockSpecs } from './alter.mjs'

/** The words by which a scripted provider asks for each new failure code. */
const NEW_CODES = {
  CONTENT_REFUSED: /content was filtered/,
  INVALID_TOOL_ARGUMENTS: /invalid tool arguments/,
  REQUEST_HEADERS: /request headers/,
}

/** No row of a package starts unless its `engines.dsh` admits this version, by the host's own check. */
export function versionGate(ctx, { version }) {
  function gate(_written, next) {
    const name = this.entry?.options.name ?? ''
    if (!name.startsWith('dsh-')) return next()
    const manifest = JSON.parse(readFileSync(findPackageJSON(name, import.meta.url)))
    if (!evaluatePluginCompatibility(manifest, {}, version)) return next()
    throw new Error(`incompatible-version: ${manifest.name} needs dsh ${manifest.engines.dsh}, not ${version}`)
  }
  ctx.on('internal/config', gate, { global: true })
}

export function rootBehindSymbol({ root }) {
  Context.prototype[Symbol.for('cordis.root')] = root
  forPlugins(root, 'root', () => {
    throw new Error('cannot get property "root" without inject')
  })
}

export function getAllTools() {
  const { schemas } = ToolRuntime.prototype
  remove(ToolRuntime.prototype, 'schemas')
  ToolRuntime.prototype.getAll = function (scope) {
    return schemas.call(this, scope).map(({ name }) => this.get(name, scope))
  }
}

export function continuableFlag() {
  const { registerProvider } = SubagentRuntime.prototype
  SubagentRuntime.prototype.registerProvider = function (backend) {
    if (backend.prepareContinuable) {
      backend.continuable = true
      remove(backend, 'prepareContinuable')
    }
    return registerProvider.call(this, backend)
  }
}

/** The stock tool passes the owner's default as plain `agentOptions`. A test sets it as the service's `setting`. */
export function defaultRoute(ctx) {
  const service = { setting: undefined, defaultRoute: () => service.setting }
  ctx.provide('subagentModelSelection', service)
  rewriteStockSpecs(ctx, ({ request, ...spec }, tool) => {
    const takesIt = tool === '@deepseek-ai/dsh-tool-subagent' && spec.provider === 'spawn'
    return { ...(takesIt && service.setting && { agentOptions: service.setting }), ...spec, ...request }
  })
}

export function newFailureCodes(ctx) {
  ctx.on('llm/stream', async function* (_options, next) {
    for await (const chunk of next()) {
      const failure = chunk.reason?.failure
      const code = failure && Object.keys(NEW_CODES).find((code) => NEW_CODES[code].test(failure.message))
      yield code ? { ...chunk, reason: { ...chunk.reason, failure: { ...failure, code } } } : chunk
    }
  })
}
