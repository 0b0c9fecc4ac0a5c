"""An invented shop's history. Each question paraphrases its answer, and shares words with its distractor."""

from typing import NamedTuple


class Topic(NamedTuple):
    request: str
    answer: str
    question: str
    distractor: str


OPENING = (
    "I have finished going through the code and the recent history of the branch. "
    "It took a few attempts, and I read the surrounding modules along the way to be sure."
)
CLOSING = (
    "The rest of the change is routine, and I kept it as small as I could. "
    "The whole suite passes on my side, and the linter reports nothing new. "
    "Tell me if you would like any of it done differently before it is merged."
)

# The request, the answer, the question and the distractor.
_TOPICS = """
Pick a store for orders.
Orders are kept in PostgreSQL, because refunds need transactions across several tables.
Which database holds customer purchases?
Add the customer's phone number to the database diagram.

Checkout hangs now and then.
The freeze came from an exhausted connection pool, so I raised its size from five to twenty.
Why did paying sometimes get stuck?
Make the paying step's button a little wider.

Sort out how long people stay signed in.
Login tokens now expire after fifteen minutes and are renewed silently by a refresh cookie.
What is the lifetime of an authentication session?
Fix the typo on the authentication help page.

Product photos load slowly.
Uploaded pictures are converted to WebP and resized to 1200 pixels by a background job.
How do we shrink images?
Give the images in the footer some alternative text.

Some people were billed twice.
Each charge now carries an idempotency key, so a retried request cannot bill the card again.
What prevents duplicate payments?
Remove the duplicate import in the payments module.

Totals are off by a cent.
Prices are stored as integer cents, since floating point arithmetic lost precision in the totals.
How is money represented to avoid rounding errors?
Translate the errors on the money-back guarantee form.

Choose a mail provider.
Receipts are delivered through Postmark, as the previous provider's messages landed in spam.
Which service sends our emails?
Put the customer service hours at the bottom of the page.

Bots are hammering the API.
Each client may make a hundred requests a minute, after which the gateway answers with status 429.
What is the rate limit?
Show the exchange rate next to the credit limit.

Plan when releases go out.
We ship to production on Tuesday mornings only, and never before a public holiday.
On which weekday do we deploy?
Rename the deploy script's variables for clarity.

The cart test fails at random.
The test failed intermittently because it depended on the wall clock, so I froze time in the fixture.
What caused the flaky spec?
Move the spec files into their own folder.

Make sure we can recover from data loss.
A snapshot is copied to cold storage every night at two and retained for thirty days.
How often are backups taken?
Count how often the gift wrap option is taken.

The worker keeps getting killed.
The process ran out of RAM because an unbounded dictionary kept every rendered thumbnail forever.
Where was the memory leak?
Add the memory cards to the electronics category.

Catalogue search misses misspelled words.
I enabled trigram similarity, so a misspelled product name still finds the right item.
How does search tolerate typos?
Change the placeholder in the search box.

Secure the stored credentials.
Passwords are hashed with Argon2id, and the old bcrypt hashes are upgraded at the next login.
Which algorithm protects user passphrases?
Document the algorithm that sorts the user reviews.

Delivery dates are a day early in Sydney.
All timestamps are saved in UTC and converted to the shopper's local time only for display.
How do we handle time zones?
Add two shipping zones for the islands.

The pipeline takes forty minutes.
Caching the dependency layer in Docker cut the pipeline from forty minutes to nine.
What made CI builds faster?
Add a badge for the CI builds to the readme.

We sold the last lamp to two people.
Stock is now reserved under a row lock, so two buyers cannot both take the final unit.
How do we avoid overselling inventory?
Export the inventory report as a spreadsheet.

Prepare the site for Germany and France.
Translated strings live in gettext catalogues, one for each language, with English as the fallback.
How is localisation done?
Is the new landing page done yet?

A customer wants their account erased.
On an erasure request we anonymise personal details but keep invoices for ten years, as tax law demands.
What happens when someone asks to delete their data under GDPR?
Delete the unused sample data from the seed script.

Roll out the new basket gradually.
The new basket sits behind a toggle in Unleash and is switched on for five percent of visitors.
Which feature flag system do we use?
Use the country's flag in the currency menu.

The order list page is sluggish.
The page issued one SQL statement for every row, so I load the line items with a single join.
How was the N+1 query problem solved?
Log the query string when a coupon has a problem.

Nobody noticed last night's outage.
PagerDuty now wakes the on-call engineer when more than two percent of requests fail.
Who gets alerted if the site goes down?
Move the site logo down by four pixels.

Verify that callbacks really come from the bank.
Incoming callbacks are checked against an HMAC signature and rejected if older than five minutes.
How are webhooks authenticated?
List the webhooks in the admin sidebar.

Long lists skip items while scrolling.
The listing endpoint now uses a cursor on the id, since offsets skipped rows when new ones arrived.
What kind of pagination does the API have?
Centre the pagination arrows on small screens.

Agree on a code style.
Ruff formats all Python files with a line length of 110, and runs before every commit.
Which linter did we settle on?
Settle the open invoice from the design agency.

Keep the API keys out of the repository.
Production credentials are held in Vault and injected as environment variables at start-up.
Where do secrets live?
Announce the secret sale on the live blog.

Adding a column locked the table for minutes.
Schema changes go in two steps: add a nullable column first, then backfill it in small batches.
How do we run migrations without downtime?
Number the migrations with four digits.

Customers see yesterday's prices.
The CDN kept stale pages for a day, so saving a product now purges its address at the edge.
How is the cache invalidated?
Ignore the cache folder in version control.

Work out what postage should cost.
Postage is free above fifty euros, and otherwise a flat fee of four euros ninety applies.
When do buyers not pay for shipping?
Show buyers the shipping company's logo.

Blind customers cannot use the menu.
I added ARIA labels and keyboard focus to the menu, so that screen readers announce every entry.
What was done for accessibility?
What was done about the broken favicon?

Failed jobs simply vanish.
A failing task is attempted five times with exponential backoff and then parked in a dead letter queue.
What is the retry policy for background work?
Darken the background of the returns policy page.

The browser blocks calls from the storefront.
The preflight request was refused, so I added the storefront's domain to the allowed origins.
How did we fix the CORS error?
Fix the spelling in the error banner.

The site showed a security warning on Sunday.
The TLS certificate had lapsed, and Certbot now renews it automatically every sixty days.
What went wrong with HTTPS?
Something went wrong with the newsletter's font.

Generate printable invoices.
Invoices are rendered from HTML templates by WeasyPrint, which handles page breaks well.
Which library creates our PDF documents?
Update the icon library and its licence documents.

The server's disk filled up.
Log files grew without bound, so they are now rotated daily, compressed and removed after a week.
Why did we run out of storage space?
Add more space between the storage boxes on the home page.

People stack discount codes.
Only one voucher applies to a basket, and the one that saves the shopper most is chosen.
Can several coupons be combined?
Print the coupons on green paper.

The first page load is heavy on phones.
Replacing Moment with date-fns and splitting by route halved the JavaScript that is downloaded.
How did we reduce the frontend bundle size?
Offer the towel bundle in a larger size.

Decide how changes reach the main branch.
Pull requests need one approval and are squashed into a single commit when they land.
What is our merge strategy?
Draft the marketing strategy for the spring.

Stolen cards are being tried on the site.
Orders with a risk score above seventy are held for manual review and must pass 3-D Secure.
How do we detect fraud?
Detect dark mode from the browser's preference.

Spreadsheet exports show garbled accents.
Excel misread the encoding, so the exported file now starts with a UTF-8 byte order mark.
Why did the CSV have strange characters?
Limit the CSV file's name to forty characters.
"""
TOPICS = [Topic(*block.splitlines()) for block in _TOPICS.strip().split("\n\n")]
