//! Random Terraform expressions that mix types, most of which are valid.

/// Each variable's name, type and default. Those with no default are unknown to iamgate.
const VARIABLES: [(&str, &str, &str); 19] = [
    ("no_words", "list(string)", "[]"),
    ("words", "list(string)", r#"["b", 1, "a"]"#),
    ("numbers", "list(number)", r#"["1", 2]"#),
    ("mixed", "list(any)", r#"[1, "a"]"#),
    ("word_set", "set(string)", r#"["b", "a", "b"]"#),
    ("number_set", "set(number)", "[10, 2, 1]"),
    ("pair", "tuple([string, number])", r#"[1, "2"]"#),
    ("no_labels", "map(string)", "{}"),
    ("labels", "map(string)", "{ a = 1 }"),
    ("sizes", "map(any)", "{ a = 1, b = 2 }"),
    ("team", "object({ a = optional(number, 1), b = optional(list(string)) })", "{}"),
    ("teams", r#"list(object({ a = string, b = optional(set(string), ["a"]) }))"#, "[{ a = 1 }]"),
    ("one", "string", "1"),
    ("no_word", "string", "null"),
    ("no_list", "list(string)", "null"),
    ("hidden_word", "string", ""),
    ("hidden_flag", "bool", ""),
    ("hidden_list", "list(string)", ""),
    ("hidden_set", "set(string)", ""),
];

/// What OpenTofu alone is told.
pub const HIDDEN_INPUTS: [&str; 4] =
    ["-var=hidden_word=a", "-var=hidden_flag=true", "-var=hidden_list=[]", r#"-var=hidden_set=["a"]"#];

/// The variables, and a resource whose output has values of which iamgate knows not even the type.
pub fn declarations() -> String {
    let variable = |(name, ty, default): (&str, &str, &str)| {
        let default = if default.is_empty() { String::new() } else { format!("default = {default}") };
        format!("variable \"{name}\" {{\n type = {ty}\n {default}\n}}\n")
    };
    let input = r#"{ s = "1", n = 1, set = toset(["a"]), list = tolist([1]), map = tomap({ a = "a" }) }"#;
    VARIABLES.map(variable).concat() + &format!("resource \"terraform_data\" \"x\" {{ input = {input} }}\n")
}

/// For each kind of value, its leaves and its other forms, with `;` between. In a form, `@S` stands for a
/// string, `@N` a number, `@B` a boolean, `@P` any of those, `@L` a list, `@M` a map and `@A` anything.
const GRAMMAR: [(char, &str, &str); 5] = [
    (
        'S',
        r#""a"; "b"; ""; "1"; "true"; "a,b"; "Straße"; "01"; var.one; var.no_word; var.hidden_word; terraform_data.x.output.s"#,
        r#""${@P}-${@P}"; "%{if @B}${@P}%{else}${@P}%{endif}"; "%{for k, v in @L}${k}${v}%{endfor}"; (@B ? @P : @P);
        tostring(@P); join(",", @L); upper(@P); lower(@P); trimspace(@P); basename(@S); substr(@S, @N, @N); replace(@S, @S, @S);
        trimprefix(@P, @S); trim(@S, @S); format("%s-%d", @P, @P); format("%v", @A); coalesce(@P, @P); lookup(@M, "a", @P);
        lookup(@M, "c", @P); element(@L, @N); @L[0]; @M["a"]; one(@L); try(@L[1], @P); try(@M.b, @P)"#,
    ),
    (
        'N',
        "0; 1; 2; 10; -1; 0.1; 1.5; 1000000; 123456789012345678901; terraform_data.x.output.n",
        "(@N + @N * @N); (@N - @N - @N); (@N / @N); (@N % @N); (-@N); length(@L); length(@M); length(@S); tonumber(@P);
        max(@N, @N); min(@L...); (@B ? @N : @N); (@B ? @N : null)",
    ),
    (
        'B',
        "true; false; true; false; var.hidden_flag",
        "(@P == @P); (@L == @L); (@M == @M); (@A != @A); (@A == null); (@N < @N); (@B && @B || @B); (!@B); tobool(@P);
        contains(@L, @P); contains([@A, @A], @A); startswith(@S, @S); can(@L[0]); can([@M.a]); alltrue([@B, @B]); (@B ? @B : @B)",
    ),
    (
        'L',
        r#"[]; []; ["a"]; [1]; ["1"]; ["b", "a"]; [1, 2]; [2, 10, 2]; [null]; var.no_words; var.words; var.numbers; var.mixed;
        var.word_set; var.number_set; var.pair; var.teams; var.team.b; var.no_list; var.hidden_list; var.hidden_set;
        terraform_data.x.output.set; terraform_data.x.output.list"#,
        r#"[@P]; [@P, @P]; [@A]; [@L, @L]; [@M, @M]; (@B ? @L : @L); (@B ? @L : @L); (@B ? @L : null); tolist(@L); toset(@L);
        concat(@L, @L); setunion(@L, @L); distinct(@L); sort(@L); reverse(@L); compact(@L); flatten(@L); keys(@M); values(@M);
        slice(@L, 0, 1); range(@N); split(",", @S); formatlist("%s", @L); setproduct(@L, @L); coalescelist(@L, @L); coalesce(@L, @L);
        [for v in @L : v]; [for k, v in @L : k]; [for k, v in @M : v if v != @P]; (@L[*]); (@P[*]); (@L[*].a); jsondecode("[1]")"#,
    ),
    (
        'M',
        r#"{}; {}; { a = 1 }; { a = "1" }; { a = 1, b = 2 }; var.no_labels; var.labels; var.sizes; var.team; terraform_data.x.output.map"#,
        r#"{ a = @P }; { a = @P, b = @P }; { a = @A }; { (@S) = @P }; (@B ? @M : @M); (@B ? @M : @M); tomap(@M); merge(@M, @M);
        merge(@M); merge(@M, null); zipmap(@L, @L); { for k, v in @M : k => v }; { for v in @L : "k${v}" => v }; { for v in @L : "a" => v... }"#,
    ),
];

/// Ways to see a value, or its type, as text.
const OBSERVATIONS: &str = r#"@S; @N; @B; @P == @P; @L == @L; @L == []; @L == var.no_words; @M == @M; @M == {}; length(@L);
    join(",", @L); join(",", keys(@M)); [for v in [@L] : v == tolist(v)][0]; [for v in [@L] : v == toset(v)][0];
    [for v in [@L] : v == [for w in v : w]][0]; [for v in [@M] : v == tomap(v)][0]; [for v in [@P] : v == tostring(v)][0];
    join(",", [for v in @L : v == tostring(v)]); join(",", [for v in @M : v == tostring(v)])"#;

pub struct Generator(u64);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An expression that gives a string, a number or a boolean, unless it fails.
    pub fn observation(&mut self) -> String {
        let (form, depth) = (self.pick(OBSERVATIONS), 1 + self.below(3));
        self.fill(form, depth)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn pick(&mut self, choices: &'static str) -> &'static str {
        let choices: Vec<&str> = choices.split(';').map(str::trim).collect();
        choices[self.below(choices.len())]
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut pieces = form.split('@');
        let mut text = pieces.next().unwrap().to_owned();
        for piece in pieces {
            let (_, leaves, forms) = match piece.chars().next().unwrap() {
                'P' => GRAMMAR[self.below(3)],
                'A' => GRAMMAR[self.below(5)],
                kind => GRAMMAR.into_iter().find(|rule| rule.0 == kind).unwrap(),
            };
            let is_leaf = depth == 0 || self.below(4) == 0;
            let inner = self.pick(if is_leaf { leaves } else { forms });
            text += &self.fill(inner, depth.saturating_sub(1));
            text += &piece[1..];
        }
        text
    }
}
