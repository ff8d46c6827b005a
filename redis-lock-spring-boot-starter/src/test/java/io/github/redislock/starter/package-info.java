/** The starter as an application sees it. These tests run on both Boot lines. */
@NullMarked
package io.github.redislock.starter;

import org.jspecify.annotations.NullMarked;
