// node tests/js/replay-in-node.js < '{"model": ..., "streams": [...], "options": {...}}'
import { json } from "node:stream/consumers";
import { Recognizer } from "handcue";
import { replay } from "./replay.js";

const { model, streams, options } = await json(process.stdin);
console.log(JSON.stringify(await replay(Recognizer, model, streams, options)));
