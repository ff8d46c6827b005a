package io.github.redislock.annotation;

import io.github.redislock.Limits;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import lombok.AccessLevel;
import lombok.RequiredArgsConstructor;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.common.LiteralExpression;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ObjectUtils;

/** A key's SpEL template. It is parsed once; arguments and placeholders only ever become text in the result. */
@RequiredArgsConstructor(access = AccessLevel.PRIVATE)
final class KeyTemplate {

    /** What {@code Object.toString} gives, inside the text of another object. */
    private static final Pattern IDENTITY = Pattern.compile("(\\.[A-Z][\\w$/]*|\\[[A-Z]|;)@[0-9a-f]{5,8}\\b");

    private final String template;
    private final Parameters parameters;
    private final List<Expression> parts;

    static KeyTemplate constant(String key, Parameters parameters) {
        return new KeyTemplate(key, parameters, List.of(new LiteralExpression(key)));
    }

    static KeyTemplate parse(String template, Parameters parameters, UnaryOperator<String> placeholders) {
        try {
            Expression parsed = new SpelExpressionParser().parseExpression(template, ParserContext.TEMPLATE_EXPRESSION);
            List<Expression> parts = List.of(
                    parsed instanceof CompositeStringExpression all ? all.getExpressions() : new Expression[] {parsed});
            new TemplateCheck(parameters).check(template, parts);
            return new KeyTemplate(
                    template,
                    parameters,
                    parts.stream()
                            .map(part -> part instanceof SpelExpression
                                    ? part
                                    : new LiteralExpression(resolve(part.getExpressionString(), placeholders)))
                            .toList());
        } catch (ExpressionException e) {
            throw problem(template, "does not parse: " + e.getSimpleMessage(), e);
        } catch (IllegalArgumentException e) {
            throw problem(template, String.valueOf(e.getMessage()), e);
        }
    }

    List<String> keys(@Nullable Object[] arguments) {
        EvaluationContext context = new ArgumentContext(parameters, arguments);
        List<String> keys = List.of("");
        for (Expression part : parts) {
            List<String> texts = texts(part, context);
            if (texts.isEmpty() || (long) keys.size() * texts.size() > Limits.MAX_KEYS) {
                throw problem(template, "must give from 1 to " + Limits.MAX_KEYS + " keys", null);
            }
            keys = keys.size() == 1 && texts.size() == 1
                    ? List.of(keys.get(0).concat(texts.get(0)))
                    : keys.stream()
                            .flatMap(start -> texts.stream().map(start::concat))
                            .toList();
        }
        return keys;
    }

    private List<String> texts(Expression part, EvaluationContext context) {
        Object value;
        try {
            value = ObjectUtils.unwrapOptional(part.getValue(context));
        } catch (ExpressionException e) {
            throw problem(template, "failed: " + e.getSimpleMessage(), e);
        }
        if (value instanceof CharSequence || value instanceof Number) {
            return List.of(value.toString());
        }
        Collection<?> elements = value instanceof Collection<?> collection
                ? collection
                : Arrays.asList(
                        ObjectUtils.isArray(value) && !(value instanceof byte[] || value instanceof char[])
                                ? ObjectUtils.toObjectArray(value)
                                : new Object[] {value});
        return elements.stream().map(element -> text(part, element)).distinct().toList();
    }

    private String text(Expression part, @Nullable Object value) {
        if (value == null) {
            throw problem(template, "has null for " + part.getExpressionString(), null);
        }
        String text = value.toString();
        if (value instanceof CharSequence || value instanceof Number) {
            return text;
        }
        // Such a key would differ from call to call, and so exclude nobody.
        if (text.equals(value.getClass().getName() + "@" + Integer.toHexString(value.hashCode()))
                || IDENTITY.matcher(text).find()) {
            throw problem(
                    template,
                    "has a " + value.getClass().getSimpleName()
                            + " with no toString(), or with a part that has none, for " + part.getExpressionString(),
                    null);
        } else if (TemplateCheck.namesNothing(value.getClass()) || value instanceof Collection) {
            throw problem(
                    template,
                    "has a " + value.getClass().getSimpleName() + " for " + part.getExpressionString()
                            + ", whose text names no one thing",
                    null);
        }
        return text;
    }

    private static String resolve(String literal, UnaryOperator<String> placeholders) {
        String text = placeholders.apply(literal);
        if (text.contains("${")) {
            throw new IllegalArgumentException("has a placeholder that no property resolves");
        }
        return text;
    }

    private static IllegalArgumentException problem(String template, String what, @Nullable Throwable cause) {
        return new IllegalArgumentException("the key '" + template + "' " + what, cause);
    }
}
