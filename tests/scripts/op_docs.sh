#!/bin/sh
# docs/ops.md is current. To renew it: weft ops > docs/ops.md
weft ops | diff -u docs/ops.md -
