package io.github.redislock.internal.script;

import io.github.redislock.internal.transport.redis.KeyNames.UpTo;
import lombok.RequiredArgsConstructor;

/** How a mutex is stored: the script functions that take, extend, release and replay it, and that extend a named one. */
@RequiredArgsConstructor
public enum Protocol {
    TOKEN("token_take", "token_extend", UpTo.LOCK, "token_release", "token", "token_extend_named"),
    TIMESTAMP(
            "timestamp_take",
            "timestamp_extend",
            UpTo.RECORD,
            "timestamp_release",
            "timestamp",
            "timestamp_extend_named");

    final String take;
    final String extend;
    final UpTo extensionKeys;
    final String release;
    final String replay;
    final String extendNamed;
}
