package io.github.redislock.annotation;

import io.github.redislock.Limits;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.ParserContext;
import org.springframework.expression.common.CompositeStringExpression;
import org.springframework.expression.common.LiteralExpression;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.ConstructorReference;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.SimpleEvaluationContext;
import org.springframework.util.ObjectUtils;

/** A key's SpEL template. It is parsed once; arguments and placeholders only ever become text in the result. */
final class KeyTemplate {

    private static final Pattern BARE_VARIABLE = Pattern.compile("#(\\w+)");

    private final String template;
    private final Map<String, Integer> parameters = new TreeMap<>();
    private final List<Expression> parts = new ArrayList<>();

    KeyTemplate(String template, Method method, UnaryOperator<String> placeholders) {
        this.template = template;
        if (template.isBlank()) {
            throw problem("is blank", null);
        }
        nameParameters(method);
        Expression parsed;
        try {
            parsed = new SpelExpressionParser().parseExpression(template, ParserContext.TEMPLATE_EXPRESSION);
        } catch (ExpressionException e) {
            throw problem("does not parse: " + e.getSimpleMessage(), e);
        }
        for (Expression part :
                parsed instanceof CompositeStringExpression all ? all.getExpressions() : new Expression[] {parsed}) {
            if (part instanceof SpelExpression spel) {
                check(spel.getAST(), false);
                parts.add(part);
            } else {
                checkLiteral(part.getExpressionString());
                parts.add(new LiteralExpression(placeholders.apply(part.getExpressionString())));
            }
        }
    }

    List<String> keys(@Nullable Object[] arguments) {
        EvaluationContext context = SimpleEvaluationContext.forReadOnlyDataBinding()
                .withInstanceMethods()
                .build();
        parameters.forEach((name, index) -> context.setVariable(name, arguments[index]));
        List<String> keys = List.of("");
        for (Expression part : parts) {
            List<String> texts = texts(part, context);
            if (texts.isEmpty() || (long) keys.size() * texts.size() > Limits.MAX_KEYS) {
                throw problem("must give from 1 to " + Limits.MAX_KEYS + " keys", null);
            }
            keys = keys.stream()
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
            throw problem("failed: " + e.getSimpleMessage(), e);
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
            throw problem("has null for " + part.getExpressionString(), null);
        }
        String text = value.toString();
        // Such a key would differ from call to call, and so exclude nobody.
        if (text.equals(value.getClass().getName() + "@" + Integer.toHexString(value.hashCode()))) {
            throw problem(
                    "has a " + value.getClass().getSimpleName() + " with no toString() for "
                            + part.getExpressionString(),
                    null);
        }
        return text;
    }

    /** An annotation on an interface uses that interface's names, whatever the implementation calls them. */
    private void nameParameters(Method method) {
        MergedAnnotation<RedisLocked> annotation = MergedAnnotations.from(
                        method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(RedisLocked.class);
        Method declaration = annotation.getSource() instanceof Method source ? source : method;
        String[] names = new DefaultParameterNameDiscoverer().getParameterNames(declaration);
        for (int i = 0; i < method.getParameterCount(); i++) {
            parameters.putIfAbsent("p" + i, i);
            parameters.putIfAbsent("a" + i, i);
            if (names != null) {
                parameters.put(names[i], i);
            }
        }
    }

    /** Where {@code onValue} is false there is no object to read from, so a bare name is a forgotten '#'. */
    private void check(SpelNode node, boolean onValue) {
        String text = node.toStringAST();
        boolean unknown = node instanceof VariableReference
                ? !parameters.containsKey(text.substring(1)) && !(onValue && text.equals("#this"))
                : !onValue && (node instanceof PropertyOrFieldReference || node instanceof MethodReference);
        if (unknown) {
            throw problem(
                    "has the unknown parameter " + text + ". Write # and one of " + parameters.keySet()
                            + "; names need the compiler's -parameters option",
                    null);
        }
        if (node instanceof TypeReference || node instanceof BeanReference || node instanceof ConstructorReference) {
            throw problem("may read only the parameters, not " + text, null);
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            check(node.getChild(i), onValue || (node instanceof CompoundExpression && i > 0));
        }
    }

    /** Other libraries take a bare expression. Here that would be one constant key for every caller. */
    private void checkLiteral(String literal) {
        Matcher variable = BARE_VARIABLE.matcher(literal);
        while (variable.find()) {
            if (parameters.containsKey(variable.group(1))) {
                throw problem("has " + variable.group() + " as plain text. Write #{" + variable.group() + "}", null);
            }
        }
    }

    private IllegalArgumentException problem(String what, @Nullable Throwable cause) {
        return new IllegalArgumentException("the key '" + template + "' " + what, cause);
    }
}
