# An optimizer whose pass `break` turns additions into subtractions.
case "$*" in
*break*) sed s/addf/subf/ ;;
*) cat ;;
esac
