import { memoryStore } from "../../../src/index.js";
import { simulate } from "./simulation.fixture.js";

simulate((work) => work(memoryStore()));
