# Reviews each push to a pull request, and follows up on its own threads.
name: Review

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

jobs:
  review:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # only to resolve threads; with read, they get a reply
      pull-requests: write
    # One job at a time reads and changes the verdict.
    concurrency:
      group: review-${{ github.event.pull_request.number }}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: org/infraweaver@v1
        with:
          agent: claude
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          prompt: Review this pull request. Request changes only for faults that must be fixed before it is merged.
          publish: review
