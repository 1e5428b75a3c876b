#!/usr/bin/env node
// The `yardmaster` command.

import { dshHome } from './home.ts'
import { run } from './run.ts'

process.exitCode = await run(process.argv.slice(2), dshHome())
