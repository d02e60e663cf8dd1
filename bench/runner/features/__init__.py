"""Small jobs for `./dev bench features`, each done with an ordinary client library.

A job takes a broker and a count. It does about that many operations, checks their outcome, and
leaves nothing behind. Where a feature has a size of its own, such as its bindings, that grows with
the count, so the time for one operation shows whatever grows faster than the job.
"""
