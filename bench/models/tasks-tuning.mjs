// The tasks that the harness was tuned on. A model wrote them and their checks.
import { picks, replaces, says, writes } from "./task-checks.mjs";

export const folders = [
  {
    files: {
      "package.json":
        '{\n  "name": "kite-shop",\n  "version": "2.4.1",\n  "license": "MIT",\n  "main": "src/server.js"\n}\n',
      "README.md": "# Kite shop\n\nAn online shop for kites.\nThe release steps are in docs/release.md.\n",
      "docs/release.md": "Releases go out on Thursdays.\nTag the commit, then run the deploy script.\n",
      "src/server.js": "const PORT = 4100;\n\nstartServer(PORT);\n",
      "src/cart.js": "export function addToCart(cart, item) {\n  return [...cart, item];\n}\n",
    },
    tasks: [
      ["read", "What version is in package.json?", says(/2\.4\.1/)],
      ["find", "Which file defines addToCart?", says(/cart\.js/)],
      [
        "follow",
        "The README points to the release steps. On which day do releases go out?",
        says(/thursday/i),
      ],
      ["edit", "Change the port in src/server.js to 8080.", replaces("src/server.js", "4100", "8080")],
      ["create", "Create a file named .nvmrc that contains 22", writes(".nvmrc", /^22$/)],
      ["no tool", "What does HTML stand for?", says(/hyper.?text markup language/i)],
    ],
  },
  {
    files: {
      "pancakes.txt": "Pancakes\nServes 4\nTime: 20 minutes\n2 eggs, 250 g flour, 500 ml milk\n",
      "goulash.txt": "Goulash\nServes 6\nTime: 150 minutes\n1 kg beef, 3 onions, paprika\n",
      "salad.txt":
        "Salad\nServes 2\nTime: 10 minutes\ncucumber, feta, olives\nFor the dressing, see basics/dressing.txt\n",
      "basics/dressing.txt": "Whisk 3 spoons of olive oil with 1 spoon of sherry vinegar.\n",
      "shopping.txt": "bread\nbutter\napples\n",
    },
    tasks: [
      ["read", "How many people does the goulash serve?", says(/\b(6|six)\b/i)],
      ["find", "Which recipe uses feta?", says(/salad/i, /goulash|pancake/i)],
      [
        "compare",
        "Which takes longer to make, pancakes.txt or goulash.txt?",
        picks("goulash", "pancake", "longer"),
      ],
      ["misspelt", "How much flour is in pancaks.txt?", says(/250/)],
      ["edit", "Add coffee to the end of shopping.txt", replaces("shopping.txt", "apples", "apples\ncoffee")],
      ["follow", "What kind of vinegar goes into the dressing for the salad?", says(/sherry/i)],
    ],
  },
  {
    files: {
      "config/staging.yaml": "host: staging.internal\nworkers: 3\ndebug: true\n",
      "config/production.yaml": "host: live.internal\nworkers: 12\ndebug: false\n",
      "logs/monday.log": "09:00 INFO started\n09:14 INFO 40 jobs done\n",
      "logs/tuesday.log": "09:00 INFO started\n11:32 ERROR disk quota exceeded\n11:33 INFO stopped\n",
      "active.txt": "config/production.yaml\n",
    },
    tasks: [
      ["compare", "Does staging or production have more workers?", picks("production", "staging", "more|12")],
      ["find", "Search the logs for an ERROR and tell me what went wrong.", says(/quota/i)],
      [
        "follow",
        "active.txt names the config in use. What host does that config have?",
        says(/live\.internal/),
      ],
      ["edit", "Turn debug off in config/staging.yaml", replaces("config/staging.yaml", "true", "false")],
      ["misspelt", "Read logs/mondy.log and tell me how many jobs were done.", says(/\b40\b/)],
      [
        "create",
        "Write a new file config/test.yaml with the line workers: 1",
        writes("config/test.yaml", /^workers: 1$/),
      ],
    ],
  },
  {
    files: {
      "members.csv": "name,instrument,joined\nmember-a,cello,2019\nmember-b,oboe,2021\nmember-c,viola,2016\n",
      "concerts/spring.md": "# Spring concert\nVenue: Town Hall\nTickets sold: 310\n",
      "concerts/autumn.md": "# Autumn concert\nVenue: Old Mill\nTickets sold: 185\n",
      "rehearsals.txt": "Rehearsals are on Wednesday at 19:30 in room 14.\n",
    },
    tasks: [
      ["read", "When are the rehearsals?", says(/wednesday/i)],
      [
        "compare",
        "Compare the two concerts. Which one sold fewer tickets?",
        picks("autumn", "spring", "fewer|less|185"),
      ],
      ["misspelt", "In member.csv, which instrument does member-b play?", says(/oboe/i, /cello|viola/i)],
      [
        "create",
        "Save the words Bring a music stand in reminder.txt",
        writes("reminder.txt", /^bring a music stand\.?$/i),
      ],
      ["no tool", "How many strings does a violin have?", says(/\b(4|four)\b/i)],
      ["no tool", "Translate 'thank you' into Spanish.", says(/gracias/i)],
    ],
  },
  {
    files: {
      "main.py": "from settings import RETRIES\n\nfor attempt in range(RETRIES):\n    print(attempt)\n",
      "settings.py": "RETRIES = 7\nTIMEOUT = 45\n",
      "report.py": "def build_report(rows):\n    # TODO: sort the rows by date\n    return list(rows)\n",
      "requirements.txt": "requests==2.31.0\nrich==13.7.1\n",
      "NOTES.md": "The importer runs evry night.\nIt writes to the archive folder.\n",
    },
    tasks: [
      ["read", "Look in requirements.txt: which version of rich do we pin?", says(/13\.7\.1/)],
      ["find", "Is there a TODO anywhere? What does it say?", says(/sort/i)],
      ["follow", "How many times does the loop in main.py run?", says(/\b(7|seven)\b/i)],
      ["edit", 'Fix the typo "evry" in NOTES.md', replaces("NOTES.md", "evry", "every")],
      ["misspelt", "What is TIMEOUT set to in setings.py?", says(/\b45\b/)],
      [
        "create",
        "Make hello.py, a script that prints hello",
        writes("hello.py", /print\(\s*["']hello.*["']\s*\)/i),
      ],
    ],
  },
];
