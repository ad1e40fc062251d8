[(braces) (file_metadata)] @fold
