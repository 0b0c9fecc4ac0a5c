"""How long each wait on a hook's path may last, in seconds, from the innermost to the outermost.

Each has to end within the next, or the outer one gives up on work that was about to succeed.
Read them as `deadlines.NAME`, so that a slow test machine can stretch them.
"""

# For Redis to take a job, which otherwise goes to the spool.
ENQUEUE_S = 0.3
# For a judge's opinion of a reminder.
JUDGE_S = 1.0
# For the worker's answer to a hook. The worker counts nothing later as shown.
ANSWER_S = 1.5
# For the worker to start. After a reboot the first session waits once, or it would go unbriefed.
COLD_START_S = 6.5
# For a whole hook: a cold start and its answer.
HOOK_S = 8.5
# What a host is told to allow a hook.
HOST_S = 10
