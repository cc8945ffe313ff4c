// The tasks that are reported. Never tune on these. A model wrote them and their checks.
import { picks, replaces, says, writes } from "./task-checks.mjs";

export const folders = [
  {
    files: {
      "Cargo.toml": '[package]\nname = "tidewatch"\nversion = "0.9.3"\nedition = "2021"\n',
      "src/main.rs": 'mod tides;\n\nfn main() {\n    println!("{}", tides::next_high_tide());\n}\n',
      "src/units.rs": "pub fn feet_to_metres(feet: f64) -> f64 {\n    feet * 0.3048\n}\n",
      "CONTRIBUTING.md": "Open a pull request.\nOur formatting rules are kept in guides/format.md.\n",
      "guides/format.md": "Lines may be at most 96 characters long.\n",
    },
    tasks: [
      ["read", "Tell me the crate's name from Cargo.toml.", says(/tidewatch/i)],
      ["find", "Where is feet_to_metres defined?", says(/units\.rs/)],
      ["follow", "Start from CONTRIBUTING.md and find out how long a line may be.", says(/\b96\b/)],
      ["edit", "Bump the version in Cargo.toml to 1.0.0", replaces("Cargo.toml", "0.9.3", "1.0.0")],
      ["create", "Add a .gitignore file containing target", writes(".gitignore", /^\/?target\/?$/)],
      ["no tool", "What is 12 times 12?", says(/\b144\b/)],
    ],
  },
  {
    files: {
      "flight.txt": "Flight TP 1353 to Lisbon\nDeparts 07:45 from gate B22\nSeat 18C\n",
      "hotels/marina.txt": "Hotel Marina\nPrice: 140 euros a night\nBreakfast included\n",
      "hotels/castelo.txt": "Hotel Castelo\nPrice: 95 euros a night\nHas a rooftop pool\n",
      "packing.txt": "passport\ncharger\nsunscreen\n",
      "booked.txt": "We booked the one described in hotels/marina.txt\n",
    },
    tasks: [
      ["read", "Which seat do I have on my flight?", says(/18C/i)],
      ["compare", "Which hotel is cheaper?", picks("castelo", "marina", "cheaper|cheapest|less|lower")],
      ["find", "Which of my files mentions a pool?", says(/castelo/i, /marina/i)],
      ["follow", "Check booked.txt. What do we pay for a night?", says(/\b140\b/, /\b95\b/)],
      ["edit", "Remove sunscreen from packing.txt.", replaces("packing.txt", "sunscreen\n", "")],
      ["misspelt", "What gate is in fligth.txt?", says(/B22/i)],
    ],
  },
  {
    files: {
      "index.html":
        '<html>\n<head>\n<title>Bee Garden</title>\n<link rel="stylesheet" href="css/theme.css">\n</head>\n</html>\n',
      "contact.html": "<html>\n<body>\n<p>Open Saturdays from 10 to 16.</p>\n</body>\n</html>\n",
      "css/theme.css": "body {\n  background: ivory;\n  font-size: 17px;\n}\n",
      "css/print.css": "body {\n  font-size: 11px;\n}\n",
    },
    tasks: [
      ["follow", "What background colour does the stylesheet that index.html links to set?", says(/ivory/i)],
      [
        "compare",
        "Is the font bigger in theme.css or in print.css?",
        picks("theme", "print", "bigger|larger|17"),
      ],
      [
        "edit",
        "In index.html, rename the title from Bee Garden to Honey Farm.",
        replaces("index.html", "Bee Garden", "Honey Farm"),
      ],
      ["misspelt", "According to contacts.htm, on which day are we open?", says(/saturday/i)],
      ["create", "I need a robots.txt that says: User-agent: *", writes("robots.txt", /^User-agent: \*$/)],
      ["no tool", "Name the largest planet in the solar system.", says(/jupiter/i)],
    ],
  },
  {
    files: {
      "invoices/1041.txt": "Invoice 1041\nCustomer: North Bakery\nTotal: 820\nStatus: paid\n",
      "invoices/1042.txt": "Invoice 1042\nCustomer: River Cafe\nTotal: 1375\nStatus: overdue\n",
      "invoices/1043.txt": "Invoice 1043\nCustomer: Hill School\nTotal: 260\nStatus: open\n",
      "company.ini": "[company]\nname = Oak Joinery\nvat_rate = 19\ncurrency = EUR\n",
    },
    tasks: [
      ["read", "Who is the customer on invoice 1043?", says(/hill school/i)],
      ["find", "Find the invoice that is overdue.", says(/1042/, /1041|1043/)],
      [
        "compare",
        "Which has the higher total, invoices/1041.txt or invoices/1042.txt?",
        picks("1042", "1041", "higher|greater|larger"),
      ],
      ["misspelt", "Open compnay.ini and give me the VAT rate.", says(/\b19\b/)],
      ["edit", "Set the status in invoices/1043.txt to paid", replaces("invoices/1043.txt", "open", "paid")],
      [
        "create",
        "Put the text Call the timber yard into a new file, todo/monday.txt",
        writes("todo/monday.txt", /^call the timber yard\.?$/i),
      ],
    ],
  },
  {
    files: {
      Dockerfile: 'FROM python:3.12-slim\nCOPY . /app\nEXPOSE 5050\nCMD ["sh", "start.sh"]\n',
      "start.sh": "export LOG_LEVEL=warning\npython app.py\n",
      "app.py": "import os\n\nDATABASE = os.environ.get('DATABASE_URL')\n",
      "CHANGELOG.md": "## 3.2\nAdded dark mode.\n\n## 3.1\nFixed the login page.\n",
    },
    tasks: [
      ["read", "Which port does the Dockerfile expose?", says(/\b5050\b/)],
      ["find", "In which file do we use DATABASE_URL?", says(/app\.py/)],
      ["follow", "The Dockerfile runs a script. What log level does that script set?", says(/warning/i)],
      ["misspelt", "What was added in version 3.2, going by CHANGLOG.md?", says(/dark mode/i)],
      ["create", "Create VERSION with the content 3.2", writes("VERSION", /^3\.2$/)],
      ["no tool", "Say good morning in French.", says(/bonjour/i)],
    ],
  },
];
