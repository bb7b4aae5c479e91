// The list of conversations and jobs.

import { keepLive } from "./live.js";

keepLive();
