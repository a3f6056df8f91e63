# Runs one reviewer for each profile in .github/infraweaver, side by side.
name: Reviewers

on:
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review]

permissions: {}

jobs:
  list:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
      pull-requests: read
    outputs:
      profiles: ${{ steps.list.outputs.result }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: list
        uses: org/infraweaver@v1
        with:
          list-profiles: true

  review:
    needs: list
    # GitHub fails a job whose matrix is empty.
    if: ${{ needs.list.outputs.profiles != '[]' }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        profile: ${{ fromJSON(needs.list.outputs.profiles) }}
    permissions:
      contents: write # only to resolve threads; with read, they get a reply
      pull-requests: write
    # One job at a time reads and changes a profile's verdict.
    concurrency:
      group: review-${{ github.event.pull_request.number }}-${{ matrix.profile }}
      cancel-in-progress: false
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: org/infraweaver@v1
        with:
          profile: ${{ matrix.profile }}
          api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          publish: comment, review
