// The page's words, in the language that the host is showing.

import { createContext, useContext } from 'react'
import type { Text } from '../../generated/types.ts'
import { en, type Words } from './en.ts'
import { zh } from './zh.ts'

export type { Words }

export const WordsContext = createContext(en)

export const useWords = (): Words => useContext(WordsContext)

export const wordsFor = (locale: string): Words => (locale.startsWith('zh') ? zh : en)

export const inBothLanguages = (pick: (words: Words) => string): Text => ({ en: pick(en), zh: pick(zh) })
