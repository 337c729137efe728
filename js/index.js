export { InputError } from "./checks.js";
export { Recognizer } from "./recognizer.js";
