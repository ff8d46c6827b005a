-- Sets `clock` to the time in microseconds, as text. To convert the number would take longer.
clock = clock or time[1] .. ('00000' .. time[2]):sub(-6)
