// Reads the command line, has it answered, and prints the answer.

import { readFileSync } from 'node:fs'
import { parseArgs } from 'node:util'
import { messageOf } from '../common/errors.ts'
import type { Answer, Text, Verdict } from '../generated/types.ts'
import { Driver } from '../host/driver.ts'
import { loneFile, profilesOf } from './home.ts'
import { asJson, asText } from './print.ts'
import { answerFromRecords } from './records.ts'

const EXIT_STATUS: Record<Verdict, number> = { good: 0, bad: 1, error: 2 }
const OPTIONS = {
  json: { type: 'boolean' },
  profile: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'V' },
} as const

function plain(verdict: Verdict, message: Text | string): Answer {
  const text = typeof message === 'string' ? { en: message, zh: message } : message
  return { verdict, blocks: [{ text, table: [] }], data: { message: text } }
}

function parse(args: string[]): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true })
  } catch (cause) {
    // Node goes on to explain how to pass such a word as an argument, which nobody here means to do.
    throw new Error(`${messageOf(cause).split('. ')[0]}; see \`yardmaster --help\`.`, { cause })
  }
}

async function answer(driver: Driver, args: string[], home: string): Promise<Answer> {
  const { values, positionals } = parse(args)
  if (values.version) {
    return plain('good', JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8')).version)
  }
  const request = driver.read((core) => core.cliRequest(values.help ? [] : positionals))
  switch (request.kind) {
    case 'help':
      return plain('good', request.argument)
    case 'invalid':
      return plain('error', request.argument)
    case 'check': {
      const targets = request.argument === null ? profilesOf(home) : [loneFile(request.argument)]
      return driver.read((core) => core.cliCheck(targets, request.argument === null ? values.profile : undefined))
    }
    default:
      return answerFromRecords(driver, request, home, values.profile)
  }
}

/** Gives the exit status, once all has been written. */
export async function run(args: string[], home: string): Promise<number> {
  const driver = new Driver()
  // What the engine would log is in the answers.
  driver.removeAllListeners('log')
  const { verdict, blocks, data } = await answer(driver, args, home).catch((error) => plain('error', messageOf(error)))
  driver.close()

  const json = args.includes('--json')
  const stream = verdict === 'error' && !json ? process.stderr : process.stdout
  const { LC_ALL, LC_MESSAGES, LANG } = process.env
  const language = (LC_ALL || LC_MESSAGES || LANG)?.startsWith('zh') ? 'zh' : 'en'
  const coloured = stream.isTTY === true && stream.hasColors()
  const output = json ? asJson({ ok: verdict === 'good', ...data }) : asText(blocks, { language, coloured })
  // A reader such as `head` may close the pipe early.
  stream.on('error', () => {})
  await new Promise((written) => stream.write(`${output}\n`, written))
  return EXIT_STATUS[verdict]
}
