# shellcheck shell=bash
echo 'RuntimeError: the graph is too deep to free' >plain.log
{ printf '\xef\xbb\xbf' && cat plain.log; } >utf-8-bom.log
{ printf '\xff\xfe' && sed 's/$/\r/' train.log | iconv -t UTF-16LE; } >utf-16le.log
{ printf '\xfe\xff' && iconv -t UTF-16BE train.log; } >utf-16be.log
record match utf-8-bom.log
record match utf-16le.log
record match utf-16be.log

echo 'RuntimeError: étape 3 is too deep to free' >accents-utf-8.log
iconv -t UTF-16 accents-utf-8.log >accents-utf-16.log
iconv -t ISO-8859-1 accents-utf-8.log >accents-latin-1.log
record match accents-utf-8.log
record match accents-utf-16.log
record match accents-latin-1.log
